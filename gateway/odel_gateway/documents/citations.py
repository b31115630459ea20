"""The `[n]` in a reply. A small model's own are mostly wrong, so they are dropped, and each sentence is given the
number of the passage that backs it, if one does."""

import re
from collections.abc import Callable, Sequence

from odel.wire.rag import Source
from odel_gateway.text.sentences import end_of_sentence

_MARK = re.compile(r"[ \t]*\[\^?\d{1,2}(?:, ?\d{1,2})*\]")
_UNFINISHED_MARK = re.compile(r"\[\^?[\d, ]{0,24}$")


class Citer:
    """Words pass at once; only what stands between two words waits. The result is the same however the text is cut."""

    def __init__(self, sources_of: Callable[[str], list[Source]], quoted: Sequence[str] = ()) -> None:
        """A list of numbers that stands in one of `quoted` is data, and stays."""
        self.has_cited = False
        self._sources_of = sources_of
        self._quoted = quoted
        self._sentence = self._gap = ""
        self._in_code = False

    def feed(self, text: str) -> str:
        passed = []
        for character in text:
            if character.isalnum() and not _UNFINISHED_MARK.search(self._gap + character):
                passed += [self._close_gap(last=False) if self._gap else "", character]
                self._sentence += character
            else:
                self._gap += character
        return "".join(passed)

    def flush(self) -> str:
        return self._close_gap(last=True)

    def _close_gap(self, *, last: bool) -> str:
        pieces = re.split("(`+)", self._gap)
        self._gap, prose_start = "", None
        gap = ""
        for place, piece in enumerate(pieces):
            self._in_code ^= place % 2 == 1
            if not self._in_code and prose_start is None and place % 2 == 0:
                prose_start = len(gap)
            gap += piece if self._in_code else _MARK.sub(self._unless_data, piece)
        prose = "" if prose_start is None else gap[prose_start:].partition("`")[0]
        end = end_of_sentence(self._sentence + gap[:prose_start], prose + "\n" * last)
        if prose_start is None or end is None:
            self._sentence += gap
            return gap
        place = prose_start + len(prose[:end].rstrip())
        # A line that ends in a colon only announces what follows, and a mark after a code fence would undo the fence.
        sources = [] if gap[:place].endswith((":", "```")) else self._sources_of(self._sentence)
        self._sentence = ""
        self.has_cited |= bool(sources)
        return gap[:place] + "".join(f" [{source.number}]" for source in sources) + gap[place:]

    def _unless_data(self, mark: re.Match[str]) -> str:
        return mark[0] if "," in mark[0] and any(mark[0].strip() in text for text in self._quoted) else ""
