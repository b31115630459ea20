from collections.abc import Callable, Iterator

from turbohtml import Element

from odel_rag.parts import Table
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.html.elements import integer

# HTML's own limit.
_WIDEST_SPAN = 1000


def is_data_table(table: Element) -> bool:
    """One that holds tables or headings lays out a page."""
    return table.attr("role") != "presentation" and table.select_one("table, h1, h2") is None


def table_of(
    table: Element, file: File, text_of: Callable[[Element], str], is_seen: Callable[[Element], bool], caption: str
) -> Table:
    groups = sorted(filter(is_seen, _children(table, "thead", "tbody", "tfoot")), key=_place)
    grid, row = Grid(file), 0
    for group in groups:
        rows = list(_children(group, "tr"))
        spans = [[_span(cell, len(rows) - n) for cell in _children(each, "td", "th")] for n, each in enumerate(rows)]
        file.count_characters(sum((height - 1) * width for cells in spans for _, height, width in cells))
        taken_until: dict[int, int] = {}
        for element, cells in zip(rows, spans, strict=True):
            column, seen = 0, is_seen(element)
            for cell, height, width in cells:
                while taken_until.get(column, 0) > row:
                    column += 1
                if seen:
                    grid.put(row, column, text_of(cell))
                    grid.merge(row, column, height, width)
                if height > 1:
                    taken_until |= dict.fromkeys(range(column, column + width), row + height)
                column += width
            row += 1
    return grid.table(caption)


def _span(cell: Element, rows_left: int) -> tuple[Element, int, int]:
    height = min(max(integer(cell, "rowspan", 1), 0) or rows_left, rows_left)
    return cell, height, min(max(integer(cell, "colspan", 1), 1), _WIDEST_SPAN)


def _place(group: Element) -> int:
    return ("thead", "tbody", "tfoot").index(group.tag)


def _children(element: Element, *tags: str) -> Iterator[Element]:
    return (child for child in element if isinstance(child, Element) and child.tag in tags)
