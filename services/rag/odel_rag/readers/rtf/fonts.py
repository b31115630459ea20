"""The font table, which says in what code page each font's text is written."""

import codecs
from collections import defaultdict
from dataclasses import dataclass

_CODE_PAGES_BY_CHARSET = {77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES_BY_CHARSET |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 255: 437}
_SYMBOL_CHARSET, _LATIN_1, _WESTERN = 2, 28591, 1252
_CODECS = {10000: "mac_roman", _LATIN_1: "latin-1", 20127: "cp1252"}


@dataclass
class Font:
    name: str = ""
    code_page: int | None = None


class Fonts:
    def __init__(self) -> None:
        self.code_page, self.default = _WESTERN, 0
        self._fonts: defaultdict[int, Font] = defaultdict(Font)
        self._defining = Font()

    def define(self, word: str, number: int) -> None:
        if word == "f":
            self._defining = self._fonts[number] = Font()
        elif word == "cpg":
            self._defining.code_page = number
        elif word == "fcharset":
            self._defining.code_page = _LATIN_1 if number == _SYMBOL_CHARSET else _CODE_PAGES_BY_CHARSET.get(number)

    def name(self, text: str) -> None:
        self._defining.name = self._defining.name or text.partition(";")[0].strip()

    def __getitem__(self, number: int | None) -> Font:
        return self._fonts[self.default if number is None else number]

    def decode(self, data: bytes, font: int | None) -> str:
        code_page = self[font].code_page or self.code_page or _WESTERN
        return codecs.decode(data, _CODECS.get(code_page, f"cp{code_page}"), "replace")
