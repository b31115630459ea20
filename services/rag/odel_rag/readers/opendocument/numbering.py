"""The numbers of list items and headings, which a file holds only as rules."""

import re
from dataclasses import dataclass, field
from itertools import islice

from odel_rag.readers.list_labels import Numerals, spell
from odel_rag.readers.markup import Element, attribute, integer, is_set, name_of

_DEEPEST_LEVEL = 10
_LONGEST_PATTERN = 255
_PLACEHOLDER = re.compile(r"%(\d\d?)%")


@dataclass
class Counter:
    """One list, which may be spread over many elements."""

    counts: dict[int, int] = field(default_factory=dict)

    def next_label(self, style: Element | None, depth: int, start: int | None = None) -> str:
        """`depth` counts from 1."""
        depth = min(depth, _DEEPEST_LEVEL)
        levels = {} if style is None else {integer(level, "level"): level for level in islice(style, _DEEPEST_LEVEL)}
        firsts = {n: integer(levels.get(n), "start-value", 1) for n in range(1, depth + 1)}
        number = self.counts.get(depth, firsts[depth] - 1) + 1 if start is None else start
        self.counts = {n: self.counts.get(n, first) for n, first in firsts.items()} | {depth: number}
        level = levels.get(depth)
        if level is None or name_of(level).endswith(("bullet", "image")):
            return "- "
        is_legal = is_set(level, "is-legal")

        def spelt(placeholder: re.Match[str]) -> str:
            n = int(placeholder[1])
            return _spelt(self.counts[n], levels.get(n), arabic=is_legal) if n in self.counts else ""

        label = _PLACEHOLDER.sub(spelt, _pattern(level, depth)[:_LONGEST_PATTERN]).strip()
        return label and f"{label} "


def _pattern(level: Element, depth: int) -> str:
    shown = range(max(depth - integer(level, "display-levels", 1), 0) + 1, depth + 1)
    numbers = ".".join(f"%{n}%" for n in shown) if attribute(level, "num-format") else ""
    standard = attribute(level, "num-prefix") + numbers + attribute(level, "num-suffix")
    return attribute(level, "num-list-format") or standard


def _spelt(number: int, level: Element | None, *, arabic: bool) -> str:
    kind = attribute(level, "num-format")
    if not kind or kind.startswith("0"):
        return kind and str(number).zfill(len(kind.partition(",")[0]))
    letters = Numerals.REPEATED_LETTERS if is_set(level, "num-letter-sync") else Numerals.LETTERS
    numerals = None if arabic else {"a": letters, "i": Numerals.ROMAN}.get(kind.lower())
    return spell(number, numerals or Numerals.ARABIC, upper=kind.isupper())
