"""Telling a model's own citation from an index, an interval or a list."""

import re
from collections.abc import Sequence

_ONE = r"\[\^?\d{1,2}(?:, ?\d{1,2})*\]"
NUMBERS_IN_BRACKETS = re.compile(rf"[ \t]*{_ONE}(?:[ ,]?{_ONE})*")
UNFINISHED = re.compile(r"\[\^?[\d, ]{0,24}$")

_OPERAND_BEFORE = re.compile(r"(?:[=+×·∈⊂<→]|\s[*/>])\s*$")  # noqa: RUF001
_OPERAND_AFTER = re.compile(r"\(|\s*[=+×·<→]|\s[*/>]\s")  # noqa: RUF001
_ANNOUNCES_A_LIST = re.compile(
    r"(?:^|[:,(]|\b(?:is|are|was|in|on|of|to|and|or|gives|returns|prints|array|interval|list|range|vector))\s*$"
)
_INDEXED = re.compile(r"[A-Za-z0-9_.]*[A-Za-z0-9_)\]]$")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{2,}|[\d.]+")
_CLAUSE_ENDS = re.compile(r"[.!?;]\s|\n")


class Brackets:
    def __init__(self, quoted: Sequence[str], numbers_shown: int) -> None:
        """`quoted` is what the model may copy from. It was told the numbers of `numbers_shown` passages."""
        self._quoted = quoted
        self._numbers_shown = numbers_shown
        self._indexed: set[str] = set()

    def cited_by(self, brackets: str, before: str, after: str) -> list[int]:
        """None at all if the brackets are the reply's own matter. `before` is their line so far."""
        numbers = [int(number) for number in re.findall(r"\d+", brackets)]
        if not brackets[0].isspace() and (name := _INDEXED.search(before)):
            if self._is_glued_on(name[0], numbers, after):
                return numbers
            self._indexed.add(name[0])
            return []
        is_list = bool(re.search(r"\d,", brackets)) and (
            _ANNOUNCES_A_LIST.search(before) or any(brackets.strip() in text for text in self._quoted)
        )
        return (
            [] if is_list or 0 in numbers or _OPERAND_BEFORE.search(before) or _OPERAND_AFTER.match(after) else numbers
        )

    def _is_glued_on(self, name: str, numbers: list[int], after: str) -> bool:
        """Some models leave out the space, as in "for two years[1].", which looks like `argv[1]`."""
        return bool(
            all(1 <= number <= self._numbers_shown for number in numbers)
            and _PLAIN_WORD.fullmatch(name)
            and _CLAUSE_ENDS.match(after)
            and name not in self._indexed
            and not any(f"{name}[" in text for text in self._quoted)
        )
