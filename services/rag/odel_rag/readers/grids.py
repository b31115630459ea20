"""From cells, as people lay them out, to a table."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from statistics import multimode
from typing import NamedTuple

from odel_rag.parts import Table, counted
from odel_rag.readers.file import File

_LONGEST_REPEATED_LABEL = 40
_MOST_HEADER_ROWS = 5


class _Merged(NamedTuple):
    text: str
    rows: range
    columns: range


class Grid:
    """Holds only the cells that have text, so that it costs nothing for two of them to lie far apart."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._cells: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._merged: list[_Merged] = []

    def put(self, row: int, column: int, text: str) -> None:
        if text := " ".join(text.split()):
            self._cells[row][column] = text

    def merge(self, row: int, column: int, height: int, width: int) -> None:
        """Extends a cell that has been put."""
        if max(height, width) > 1 and (text := self._cells.get(row, {}).get(column)):
            self._merged.append(_Merged(text, range(row, row + height), range(column, column + width)))

    def table(self, caption: str = "", *, page: int | None = None, place: str | None = None) -> Table:
        """Empty rows and columns are left out, and title rows above the header join the caption."""
        if not self._cells:
            return Table([], [], caption, page, place)
        rows, merged = self._compacted()
        groups = _spread(rows, merged)
        start, end = _header_rows(rows, groups)
        titles = [" ".join(dict.fromkeys(filter(None, row))) for row in rows[:start]]
        for number in range(start, end):
            for group in groups[number]:
                rows[number][group.start : group.stop] = [rows[number][group.start]] * len(group)
        width = max(map(len, rows[start:end]))
        header = [
            " ".join(dict.fromkeys(row[column] for row in rows[start:end] if column < len(row) and row[column]))
            for column in range(width)
        ]
        return Table(header, rows[end:], "\n".join(filter(None, [caption, *titles])), page, place)

    def _compacted(self) -> tuple[list[list[str]], list[_Merged]]:
        used_rows = sorted(self._cells)
        used_columns = sorted({column for cells in self._cells.values() for column in cells})
        merged = [
            _Merged(text, _among(rows, used_rows), _among(columns, used_columns))
            for text, rows, columns in self._merged
        ]
        widths = [bisect_left(used_columns, max(self._cells[row])) + 1 for row in used_rows]
        repeats = sum(
            (len(rows) - 1) * (len(text) + columns.start) + len(rows) * len(columns) for text, rows, columns in merged
        )
        self._file.count_characters(sum(widths) + repeats)
        rows = [
            [self._cells[row].get(column, "") for column in used_columns[:width]]
            for row, width in zip(used_rows, widths, strict=True)
        ]
        return rows, merged


def table_of(rows: Iterable[Iterable[str]], file: File, caption: str = "") -> Table:
    grid = Grid(file)
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            grid.put(row, column, text)
    return grid.table(caption)


def describe(table: Table) -> str:
    return f"{counted(len(table.rows), 'row')} of data and {counted(len(table.header), 'column')}"


def _among(span: range, used: list[int]) -> range:
    return range(bisect_left(used, span.start), bisect_left(used, span.stop))


def _spread(rows: list[list[str]], merged: list[_Merged]) -> defaultdict[int, list[range]]:
    """Repeats a merged cell in each of its rows, so that every row stands alone, and returns each row's wide cells.

    Across columns only a label such as "closed" is repeated. A figure would be counted twice.
    """
    groups: defaultdict[int, list[range]] = defaultdict(list)
    for text, numbers, columns in merged:
        is_label = columns.start > 0 and len(text) <= _LONGEST_REPEATED_LABEL and not any(map(str.isdigit, text))
        for number in numbers:
            row = rows[number]
            is_title = columns.start == 0 and len(row) == 1
            filled = columns if is_label else columns[:1]
            row += [""] * (filled.stop - len(row))
            for column in filled:
                row[column] = row[column] or text
            if len(columns) > 1 and not is_title:
                groups[number].append(columns)
    return groups


def _header_rows(rows: list[list[str]], groups: defaultdict[int, list[range]]) -> tuple[int, int]:
    """The first row that is as wide as rows usually are, with the rows that group or divide its columns."""
    widths = [max(len(row), *(group.stop for group in groups.get(n, ())), 0) for n, row in enumerate(rows)]
    usual = max(multimode(widths))
    # A row with one text is a title, even if it is set in a far column.
    wide = (n for n, row in enumerate(rows) if widths[n] >= usual and (len(row) <= 2 or len(set(row) - {""}) > 1))
    start = next(wide, 0)
    end = start + 1
    while start and end - start < _MOST_HEADER_ROWS and _heads(rows[start - 1], groups[start - 1], rows[start]):
        start -= 1
    while end < len(rows) - 1 and end - start < _MOST_HEADER_ROWS and _heads(rows[end - 1], groups[end - 1], rows[end]):
        end += 1
    return start, end


def _heads(row: list[str], groups: list[range], below: list[str]) -> bool:
    """Whether the row below only divides this row's wide cells. A row of data would have a value under the others."""
    grouped = {column for group in groups for column in group}
    others = (pair for column, pair in enumerate(zip(row, below, strict=False)) if column not in grouped)
    divided = any(len(set(below[group.start : group.stop]) - {""}) > 1 for group in groups)
    return divided and all(not upper or lower in ("", upper) for upper, lower in others)
