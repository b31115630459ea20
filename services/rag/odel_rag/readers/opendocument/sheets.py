"""ODS. Each cell is saved with the text that it shows, so no number format has to be applied."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from odel_rag.parts import Content, Part, flattened, margin_lines
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.markup import Element, attribute, children, find, name_of
from odel_rag.readers.omissions import Omission
from odel_rag.readers.opendocument import content_member
from odel_rag.readers.opendocument.flow import PLAIN, Flow, extent_of, repeats_of
from odel_rag.readers.opendocument.styles import Lettering, Styles, margins, shared_styles
from odel_rag.readers.sheets import Sheet, workbook_of

_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")


class _Columns(NamedTuple):
    first: int
    hidden: bool
    style: str


def read(file: File) -> Content:
    content = content_member(file)
    shared = shared_styles(content)
    styles, margin_styles = Styles(shared, None), Styles(shared, find(shared, "automatic-styles"))
    cells, sheets = _Cells(file, Flow(content, styles), styles), list[Sheet]()
    for element in content.stream("automatic-styles", "table-column", "table-row", "table", keep="automatic-styles"):
        match name_of(element):
            case "automatic-styles":
                styles = Styles(shared, element)
                cells = _Cells(file, Flow(content, styles), styles)
            case "table-column":
                cells.add_columns(element)
            case "table-row":
                cells.add_row(element)
            case "table":
                name, style = attribute(element, "name"), styles.properties("table", attribute(element, "style-name"))
                if style.get("display") == "false":
                    sheets.append(Sheet(name, None))
                else:
                    flow, pages = Flow(content, margin_styles), {style.get("master-page-name", "")}
                    shapes = [part for holder in children(element, "shapes") for part in cells.flow.parts(holder)]
                    lines = margin_lines(part for each in margins(shared, pages) for part in flow.parts(each))
                    sheets.append(Sheet(name, cells.grid, [*cells.drawings, *shapes, lines]))
                cells = _Cells(file, cells.flow, styles)
    return workbook_of(sheets, file)


class _Cells:
    """Those of one sheet."""

    def __init__(self, file: File, flow: Flow, styles: Styles) -> None:
        self.grid, self.flow, self.drawings = Grid(file), flow, list[Part]()
        self._file, self._styles = file, styles
        self._columns = [_Columns(0, False, "")]
        self._row = 0

    def add_columns(self, columns: Element) -> None:
        first = self._columns.pop().first
        self._columns.append(_Columns(first, _is_hidden(columns), attribute(columns, "default-cell-style-name")))
        self._columns.append(_Columns(first + repeats_of(columns, "columns"), False, ""))

    def add_row(self, row: Element) -> None:
        height, hidden = repeats_of(row, "rows"), _is_hidden(row)
        for column, cell, text in self._shown(row, height):
            if hidden:
                self._file.omit(Omission.HIDDEN_CELLS)
                continue
            for number in range(self._row, self._row + height):
                self.grid.put(number, column, text)
            self.grid.merge(self._row, column, *extent_of(cell))
        self._row += height

    def _shown(self, row: Element, height: int) -> Iterator[tuple[int, Element, str]]:
        row_style, first = attribute(row, "default-cell-style-name"), 0
        for cell in row:
            width = repeats_of(cell, "columns")
            if name_of(cell) == "table-cell" and (len(cell) or attribute(cell, "value-type") or _formula(cell)):
                # Neighbours with the same content are saved once, though their columns' styles may differ.
                self._file.count_characters(width * height - 1)
                texts: dict[Lettering, str] = {}
                for column in range(first, first + width):
                    columns = self._columns[bisect_right(self._columns, column, key=lambda each: each.first) - 1]
                    style = attribute(cell, "style-name") or row_style or columns.style
                    lettering = self._styles.lettering("table-cell", style, PLAIN)
                    is_repeat = lettering in texts
                    text = texts[lettering] = texts[lettering] if is_repeat else self._text(cell, lettering)
                    self._file.count_characters(len(text) * (height - 1 + is_repeat))
                    if text and columns.hidden:
                        self._file.omit(Omission.HIDDEN_CELLS)
                    elif text:
                        yield column, cell, text
            first += width

    def _text(self, cell: Element, lettering: Lettering) -> str:
        self.drawings += [part for child in cell if name_of(child) != "p" for part in self.flow.block(child, PLAIN)]
        if paragraphs := list(children(cell, "p")):
            text = " ".join(flattened(part) for each in paragraphs for part in self.flow.paragraph(each, lettering))
            if not text.strip() and attribute(cell, "value").strip("0") and not lettering.struck:
                self._file.omit(Omission.HIDDEN)
            return text.strip()
        value = next(filter(None, (attribute(cell, name) for name in _VALUES)), "")
        if _formula(cell) and not attribute(cell, "value-type"):
            # A file written by a program often holds formulas that were never worked out.
            self._file.omit(Omission.RESULTS)
            value = _formula(cell)
        self._file.count_characters(len(value))
        return value


def _formula(cell: Element) -> str:
    return attribute(cell, "formula").removeprefix("of:")


def _is_hidden(element: Element) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")
