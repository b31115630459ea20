"""What a cell shows, given its value, its number format and its font."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from odel_rag.readers.archive import Member
from odel_rag.readers.markup import Element, attribute, children, find, integer, is_on, is_set, name_of
from odel_rag.readers.office.number_formats import BUILT_IN, GENERAL, shown
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.omissions import Omission
from odel_rag.readers.spans import LOOKS_BY_ALIGNMENT, Look, Span, plain_text

_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_DAY_ZERO = datetime(1899, 12, 30)


class _Style(NamedTuple):
    code: str = GENERAL
    struck: bool = False
    font: str = ""


Runs = list[tuple[str, Look | None]]
"""A run with no look of its own takes the cell's."""


class Cells:
    def __init__(self, book: Member) -> None:
        self._file = book.file
        self._from_1904 = is_set(find(book.root, "workbookPr"), "date1904")
        self._styles = _styles(book.root_of("styles"))
        listings = [listing for listing in book.linked_as("sharedStrings") if listing.path in book.archive]
        self._strings = [_string(item) for listing in listings for item in listing.stream("si")]

    def text(self, cell: Element) -> str:
        style = self._styles.get(cell.get("s", "0"), _Style())
        content = self._content(cell, style.code)
        if isinstance(content, str) and not style.struck:
            return as_drawn(content, style.font, self._file)
        runs: Runs = [(content, None)] if isinstance(content, str) else content
        usual = Look.STRUCK if style.struck else Look.PLAIN
        return plain_text([Span(text, look or usual) for text, look in runs], self._file)

    def _content(self, cell: Element, code: str) -> str | Runs:
        pieces = {name_of(piece): piece for piece in cell}
        kind, value = cell.get("t", "n"), pieces["v"].text if "v" in pieces else None
        if kind == "inlineStr" and "is" in pieces:
            return self._formatted(_string(pieces["is"]), code)
        if not value:
            if "f" not in pieces or (kind == "str" and "v" in pieces):
                return ""
            # A file written by a program often holds formulas that were never worked out.
            self._file.omit(Omission.RESULTS)
            return f"={pieces['f'].text}" if pieces["f"].text else ""
        match kind:
            case "s":
                return self._formatted(self._strings[int(value)], code)
            case "n":
                return self._formatted(float(value), code)
            case "b":
                return "TRUE" if value in ("1", "true") else "FALSE"
            case "d" if value[4:5] == "-":
                return shown((datetime.fromisoformat(value).replace(tzinfo=None) - _DAY_ZERO) / timedelta(1), code)
        return _unescaped(value)

    def _formatted(self, value: float | str | Runs, code: str) -> str | Runs:
        if isinstance(value, list):
            return value
        text = shown(value, code, from_1904=self._from_1904)
        if value and not text:
            self._file.omit(Omission.HIDDEN)
        return text


def _styles(sheet: Element | None) -> dict[str, _Style]:
    own_codes = children(find(sheet, "numFmts"), "numFmt")
    codes = BUILT_IN | {integer(code, "numFmtId"): attribute(code, "formatCode") for code in own_codes}
    fonts = dict(enumerate(children(find(sheet, "fonts"), "font")))
    styles = {}
    for number, style in enumerate(children(find(sheet, "cellXfs"), "xf")):
        font, code = fonts.get(integer(style, "fontId")), codes.get(integer(style, "numFmtId"), GENERAL)
        styles[str(number)] = _Style(code, is_on(find(font, "strike")), attribute(find(font, "name")))
    return styles


def _string(item: Element) -> str | Runs:
    if len(item) == 1 and name_of(item[0]) == "t":
        return _unescaped(item[0].text)
    runs = [item, *children(item, "r")]
    return [(_unescaped(run.findtext("{*}t")), _look(find(run, "rPr"))) for run in runs]


def _look(font: Element | None) -> Look | None:
    if font is None:
        return None
    aligned = LOOKS_BY_ALIGNMENT.get(attribute(find(font, "vertAlign")), Look.PLAIN)
    return Look.STRUCK if is_on(find(font, "strike")) else aligned


def _unescaped(text: str | None) -> str:
    """Excel writes a carriage return as _x000D_."""
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text or "")
