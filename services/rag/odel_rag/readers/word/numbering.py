"""Word saves the rules of a list and not its numbers, so they are counted here as Word counts them."""

import re
from collections import defaultdict
from dataclasses import dataclass

from odel_rag.readers.list_labels import Numerals, spell
from odel_rag.readers.markup import Element, attribute, children, find, integer, is_on
from odel_rag.readers.word.styles import Styles

_NUMERALS = {"Letter": Numerals.REPEATED_LETTERS, "Roman": Numerals.ROMAN}
_LEVELS = range(9)
_LONGEST_PATTERN = 255


@dataclass
class _List:
    definition: str
    """Lists with one definition go on counting from each other."""
    levels: dict[int, Element]
    restarts: dict[int, int]
    """The numbers at which levels start anew, the first time that this list uses them."""


class Numbering:
    def __init__(self, listing: Element | None, styles: Styles) -> None:
        self._styles = styles
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        definitions = {attribute(each, "abstractNumId"): each for each in children(listing, "abstractNum")}
        by_style = {attribute(link): key for key, each in definitions.items() for link in children(each, "styleLink")}
        self._lists: dict[str, _List] = {}
        for entry in children(listing, "num"):
            key = attribute(find(entry, "abstractNumId"))
            key = by_style.get(attribute(find(definitions.get(key), "numStyleLink")), key)
            levels = dict(zip(_LEVELS, children(definitions.get(key), "lvl"), strict=False))
            found = _List(key, {integer(level, "ilvl", place): level for place, level in levels.items()}, {})
            for override in children(entry, "lvlOverride"):
                depth = integer(override, "ilvl")
                for level in children(override, "lvl"):
                    found.levels[depth] = level
                for start in children(override, "startOverride"):
                    found.restarts[depth] = integer(start)
            self._lists[attribute(entry, "numId")] = found

    def next_label(self, paragraph: Element, style: str) -> str:
        own, inherited = find(paragraph, "pPr/numPr"), self._styles.inherited(style, "pPr/numPr")
        found = self._lists.get(attribute(find(own, "numId")) or attribute(inherited.get("numId")))
        if found is None:
            return ""
        linked = (depth for depth, level in found.levels.items() if style and attribute(find(level, "pStyle")) == style)
        depth = integer(find(own, "ilvl"), default=next(linked, integer(inherited.get("ilvl"))))
        if depth not in found.levels or depth not in _LEVELS:
            return ""
        level, counts = found.levels[depth], self._count(found, depth)
        if attribute(find(level, "numFmt")) == "bullet":
            return "- "

        def number(mark: re.Match[str]) -> str:
            shown = int(mark[1]) - 1
            kind = "" if is_on(find(level, "isLgl")) else attribute(find(found.levels.get(shown), "numFmt"))
            return spelt(counts[shown], kind) if shown in counts else ""

        label = re.sub(r"%([1-9])", number, attribute(find(level, "lvlText"))[:_LONGEST_PATTERN]).strip()
        return f"{label} " if label else ""

    def _count(self, found: _List, depth: int) -> dict[int, int]:
        counts = self._counts[found.definition]
        for level in range(depth + 1):
            if level in found.restarts:
                counts[level] = found.restarts.pop(level)
            elif level not in counts:
                counts[level] = integer(find(found.levels.get(level), "start"))
            elif level == depth:
                counts[level] += 1
        for level in _LEVELS[depth + 1 :]:
            if level in counts and depth < integer(find(found.levels.get(level), "lvlRestart"), default=level):
                del counts[level]
        return counts


def spelt(number: int, kind: str) -> str:
    """Numerals of other scripts, and numbers in words, are given as digits."""
    if kind in ("none", "bullet"):
        return ""
    if kind == "decimalZero":
        return f"{number:02}"
    return spell(number, _NUMERALS.get(kind[5:], Numerals.ARABIC), upper=kind.startswith("upper"))
