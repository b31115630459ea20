"""One flow of text, built up from its runs, paragraphs, cells and rows."""

from bisect import bisect_right
from dataclasses import dataclass

from odel_rag.parts import Part, Passage, flattened
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.spans import Span, plain_text

# In twentieths of a point. The edges of one column differ by a few from row to row.
_EDGE_TOLERANCE = 60


@dataclass
class _Cell:
    right: int = 0
    joins_above: bool = False
    joins_left: bool = False


class Story:
    def __init__(self, file: File) -> None:
        self.label = ""
        self.spans: list[Span] = []
        self.attached: list[Part] = []
        """Notes and text boxes, which follow their paragraph or table."""
        self._file = file
        self._parts: list[Part] = []
        self._paragraphs: list[str] = []
        self._texts: list[str] = []
        self._cells = [_Cell()]
        self._rows: list[list[tuple[_Cell, str]]] = []

    def end_paragraph(self, *, in_table: bool) -> None:
        text = plain_text(self.spans, self._file).strip()
        text, self.label, self.spans = text and self.label + text, "", []
        if in_table:
            self._paragraphs.append(text)
            return
        if self._texts or self._paragraphs:
            self._end_cell()
            self._end_row()
        self._parts += [*self._table(), Passage(text), *self.attached]
        self.attached = []

    def lay_out(self, word: str, number: int) -> None:
        match word:
            case "trowd":
                self._cells = [_Cell()]
            case "clvmrg":
                self._cells[-1].joins_above = True
            case "clmrg":
                self._cells[-1].joins_left = True
            case "cellx":
                self._cells[-1].right = number
                self._cells.append(_Cell())
            case "cell":
                self.end_paragraph(in_table=True)
                self._end_cell()
            case "row":
                self._end_row()

    def finish(self) -> list[Part]:
        self.end_paragraph(in_table=False)
        return self._parts

    def text(self) -> str:
        return " ".join(map(flattened, self.finish())).strip()

    def _end_cell(self) -> None:
        self._texts.append(" ".join(self._paragraphs))
        self._paragraphs = []

    def _end_row(self) -> None:
        """A row's cells may be laid out after their text, or not at all."""
        cells = self._cells[: min(len(self._texts), len(self._cells) - 1)]
        while len(cells) < len(self._texts):
            cells.append(_Cell((cells[-1].right if cells else 0) + 2 * _EDGE_TOLERANCE))
        self._rows.append(list(zip(cells, self._texts, strict=True)))
        self._texts = []

    def _table(self) -> list[Part]:
        rows, self._rows = self._rows, []
        if not rows:
            return []
        edges: list[int] = []
        for right in sorted({cell.right for row in rows for cell, _ in row}):
            if not edges or right - edges[-1] > _EDGE_TOLERANCE:
                edges.append(right)
        is_regular = len(set(map(len, rows))) == 1
        grid, tops = Grid(self._file), dict[int, int]()
        extents: dict[tuple[int, int], tuple[int, int]] = {}
        for number, row in enumerate(rows):
            start = left = 0
            for cell, text in row:
                end = start + 1 if is_regular else max(bisect_right(edges, cell.right), start + 1)
                left = left if cell.joins_left else start
                if not cell.joins_left and not (cell.joins_above and left in tops):
                    tops[left] = number
                    grid.put(number, left, text)
                top = tops.get(left, number)
                extents[top, left], start = (number - top + 1, end - left), end
        for (top, left), (height, width) in extents.items():
            grid.merge(top, left, height, width)
        return [grid.table()]
