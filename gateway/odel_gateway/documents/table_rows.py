"""Finding the row that a question is about. Among dozens, the reranker misses it and a small model misreads it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from odel.wire.rag import Source
from odel_gateway.text.terms import terms

_SEPARATOR = " | "
_SHORTEST_LONG_TABLE = 8
_MOST_ROWS = 3
_FEWEST_SHARED_TERMS = 2


def rows_asked_about(question: str, sources: Iterable[Source]) -> dict[str, Source]:
    """With each value beside its column's name. None unless a few rows match better than all others."""
    asked, matches = terms(question), []
    for source in sources:
        for header, row in _rows(source.text):
            if in_row := asked & terms(" ".join(row)):
                text = "; ".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True))
                matches.append((len(in_row | asked & terms(" ".join(header))), text, source))
    most = max((count for count, _, _ in matches), default=0)
    best = {text: source for count, text, source in matches if count == most}
    return best if most >= min(len(asked), _FEWEST_SHARED_TERMS) and len(best) <= _MOST_ROWS else {}


def _rows(text: str) -> Iterator[tuple[list[str], list[str]]]:
    lines = [line.split(_SEPARATOR) for line in text.split("\n")]
    for is_table, run in groupby(lines, key=lambda cells: len(cells) > 1):
        header, *rows = run
        if is_table and len(rows) >= _SHORTEST_LONG_TABLE:
            yield from ((header, row) for row in rows if len(row) == len(header))
