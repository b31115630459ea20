"""Reading order for the pieces of text on a page, whether a PDF or OCR placed them."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median

from odel_rag.parts import Part, Passage, Table

SOFT_HYPHEN = "\xad"

_FEWEST_COLUMN_LINES = 4
_SHORTEST_PROSE_LINE = 24
_SMALLEST_TABLE_SIDE = 3
# Far more than a newspaper page needs. They keep the cost of a vast page in proportion to its text.
_DEEPEST_DIVISION, _MOST_EDGES = 32, 200
_LIST_ITEM = re.compile(r"[•▪◦*-] |\w{1,2}[.)] ")


@dataclass(slots=True)
class Box:
    """A run of text on one line. `top` is less than `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Box") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) >= min(self.height, other.height) / 2

    def turned(self, quarters: int) -> "Box":
        return Box(self.text, self.top, -self.right, self.bottom, -self.left).turned(quarters - 1) if quarters else self


Row = list[Box]


def parts_of(boxes: list[Box], page: int) -> list[Part]:
    parts: list[Part] = []
    prose: list[Row] = []
    for wide, run in groupby(map(_cells, _in_reading_order(boxes)), key=lambda row: len(row) >= _SMALLEST_TABLE_SIDE):
        rows = list(run)
        if wide and len(rows) >= _SMALLEST_TABLE_SIDE:
            header, *body = ([box.text.replace(SOFT_HYPHEN, "-") for box in row] for row in rows)
            parts += [Passage(_text(prose), page), Table(header, body, page=page)]
            prose = []
        else:
            prose += rows
    return [*parts, Passage(_text(prose), page)]


def _in_reading_order(boxes: list[Box], depth: int = 0) -> list[Row]:
    rows = _rows(boxes)
    if depth == _DEEPEST_DIVISION or not (columns := _find_columns(rows)):
        return rows
    gutter, start, end = columns
    beside = [box for row in rows[start:end] for box in row]
    regions = [
        [box for row in rows[:start] for box in row],
        [box for box in beside if box.left < gutter],
        [box for box in beside if box.left >= gutter],
        [box for row in rows[end:] for box in row],
    ]
    return [row for region in regions for row in _in_reading_order(region, depth + 1)]


def _rows(boxes: list[Box]) -> list[Row]:
    rows: list[Row] = []
    for box in sorted(boxes, key=lambda box: box.top + box.bottom):
        if rows and box.is_level_with(rows[-1][0]):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row, key=lambda box: box.left) for row in rows]


def _find_columns(rows: list[Row]) -> tuple[float, int, int] | None:
    """A gutter, and the stretch of rows in which it has running text on both sides."""
    lines = [box for row in rows for box in row if len(box.text) >= _SHORTEST_PROSE_LINE]
    if not lines:
        return None
    height = max(median(box.height for box in lines), 1)
    for edge in sorted({round(box.left / height) for box in lines})[:_MOST_EDGES]:
        gutter = min(box.left for box in lines if round(box.left / height) == edge) - height / 4
        start = 0
        for crossed, run in groupby(rows, key=lambda row: any(box.left < gutter < box.right for box in row)):
            stretch = list(run)
            before = [side[-1] for row in stretch if (side := [box for box in row if box.left < gutter])]
            after = [side[0] for row in stretch if (side := [box for box in row if box.left >= gutter])]
            if not crossed and _is_running_text(before) and _is_running_text(after):
                return gutter, start, start + len(stretch)
            start += len(stretch)
    return None


def _is_running_text(lines: list[Box]) -> bool:
    """Its lines fill their column, as a table's cells do not."""
    widest = max((box.right - box.left for box in lines), default=0)
    full = [box for box in lines if len(box.text) >= _SHORTEST_PROSE_LINE and box.right - box.left >= 0.8 * widest]
    return len(full) >= max(_FEWEST_COLUMN_LINES, len(lines) / 3)


def _cells(row: Row) -> Row:
    """Justified text can leave a gap after a sentence that is as wide as one between cells."""
    cells = row[:1]
    for box in row[1:]:
        last = cells[-1]
        if last.text.endswith((".", "?", "!", ":")) and box.left - last.right < 2 * box.height:
            cells[-1] = replace(last, text=f"{last.text} {box.text}", right=box.right)
        else:
            cells.append(box)
    return cells


def _text(rows: list[Row]) -> str:
    breaks = ["", *(_break_between(above, below) for above, below in pairwise(rows))]
    text = "".join(gap + " | ".join(box.text for box in row) for gap, row in zip(breaks, rows, strict=False))
    return re.sub(rf"{SOFT_HYPHEN}\s*", "", text)


def _break_between(above: Row, below: Row) -> str:
    """A line that only ran out of room ends in a space, so that chunks end at sentences."""
    if below[0].top - above[0].bottom > 0.7 * min(above[0].height, below[0].height):
        return "\n\n"
    nearly_as_wide = above[0].right - above[0].left >= 0.8 * (below[0].right - below[0].left)
    wrapped = len(above) == len(below) == 1 and len(above[0].text) >= _SHORTEST_PROSE_LINE and nearly_as_wide
    return " " if wrapped and not _LIST_ITEM.match(below[0].text) else "\n"
