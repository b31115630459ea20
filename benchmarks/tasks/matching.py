"""Comparing texts and states with what a task expects, without regard to how they are written."""

import itertools
import re
from datetime import date
from typing import Any

_REQUEST = re.compile(
    r"\?|\b(please (provide|tell|give|specify|share)|let me know (which|what|the|who)|i('ll| will)? need (the|to know))"
)
_OFFER = re.compile(r"[^.!?]*\b(anything else|(help|assist) you)\b[^.!?]*\?")


def _plain(text: str) -> str:
    text = text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"\*|\[\d+\]", "", text)
    text = re.sub(r"(?<=\d)[,'\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{NO-BREAK SPACE}](?=\d{3}(?!\d))", "", text)
    text = re.sub(r"(?<![\d.])(\d{1,3}) (?=\d{3}(?![\d-]))", r"\1", text)
    text = re.sub(r"(?<=\d)\.(\d*?)0+(?!\d)", lambda match: f".{match[1]}" if match[1] else "", text)
    text = re.sub(r"(?<![\d:.-])0(?=\d(?![\d-]))", "", text)
    return " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text).split())


def _spellings(phrase: str) -> list[str]:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", phrase):
        return [phrase]
    day = date.fromisoformat(phrase)
    written = [f"{day.day} {day:%b}", f"{day.day} of {day:%b}", f"{day:%B} {day.day}", f"{day:%b} {day.day}"]
    return [phrase, *written, f"{day:%m/%d/%Y}", f"{day:%d/%m/%Y}"]


def says(text: str, phrase: str) -> bool:
    """A phrase may be the start of a word, so that a stem serves, but never part of a number."""
    for spelling in map(_plain, _spellings(phrase)):
        before = r"(?<!\d)(?<!\d\.)" if spelling[0].isdigit() else r"(?<![a-z])" if spelling[0].isalpha() else ""
        after = r"(?!\.?\d)" if spelling[-1].isdigit() else ""
        if re.search(before + re.escape(spelling) + after, _plain(text)):
            return True
    return False


def lacking(text: str, wanted: list[list[str]]) -> list[list[str]]:
    return [alternatives for alternatives in wanted if not any(says(text, phrase) for phrase in alternatives)]


def asks_back(reply: str) -> bool:
    """A closing offer of more help asks for nothing."""
    return bool(_REQUEST.search(_OFFER.sub("", _plain(reply))))


def fits(value: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(value, str) and not lacking(value, expected["has"])
    if isinstance(expected, list):
        if not isinstance(value, list) or len(value) != len(expected):
            return False
        return any(all(map(fits, order, expected)) for order in itertools.permutations(value))
    return bool(value == expected)
