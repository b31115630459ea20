"""From runs of formatted text to plain text that still means the same."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from odel_rag.readers.file import File
from odel_rag.readers.omissions import Omission


class Look(Enum):
    PLAIN = auto()
    RAISED = auto()
    LOWERED = auto()
    STRUCK = auto()
    HIDDEN = auto()


class Span(NamedTuple):
    text: str
    look: Look = Look.PLAIN


LOOKS_BY_ALIGNMENT = {"superscript": Look.RAISED, "subscript": Look.LOWERED}
UNSEEN = {Look.STRUCK: Omission.STRUCK, Look.HIDDEN: Omission.HIDDEN}

_FRACTION_SLASH = "\u2044"
_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|[oa]")
_ONE_TERM = re.compile(r"[-+\u2212]?(\w+|\d+[.,]\d+)|\w*[-+\u2212]|\([^()]*\)")


def plain_text(spans: Iterable[Span], file: File) -> str:
    """Struck-out and hidden text is left out, and raised or lowered text is marked, as in 10^6."""
    seen = []
    for span in spans:
        if span.look not in UNSEEN:
            seen += [span] * bool(span.text)
        elif span.text.strip():
            file.omit(UNSEEN[span.look])
    runs = [Span("".join(span.text for span in run), look) for look, run in groupby(seen, key=lambda span: span.look)]
    runs = [Span(""), *runs, Span(""), Span("")]
    return "".join(
        run.text if run.look is Look.PLAIN else _script(run, runs[place - 1].text[-1:], *runs[place + 1 : place + 3])
        for place, run in enumerate(runs)
    )


def grouped(term: str) -> str:
    return term if _ONE_TERM.fullmatch(term) else f"({term})"


def _script(span: Span, before: str, following: Span, next_but_one: Span) -> str:
    term, raised = span.text.strip(), span.look is Look.RAISED
    after = following.text[:1]
    if raised and (after == _FRACTION_SLASH or (following.text == "/" and next_but_one.look is Look.LOWERED)):
        return " " * before.isalnum() + span.text
    denominator = not raised and before in ("/", _FRACTION_SLASH)
    ordinal = raised and before.isdigit() and _ORDINAL_ENDING.fullmatch(term)
    # H2O and CO2 are searched for as they are typed.
    chemical = not raised and term.isdigit() and (before.isalpha() or before == ")")
    if denominator or ordinal or chemical or not any(map(str.isalnum, term)):
        return span.text
    touches_next = after.isalnum() and not span.text[-1].isspace()
    return span.text.replace(term, ("^" if raised else "_") + (f"({term})" if touches_next else grouped(term)))
