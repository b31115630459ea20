"""The parts of a reply that a program or a typesetter will read: code, JSON and formulas."""

import re

SIGNS = re.compile(r"""`+|~{3,}|\$\$|\\[^\w\s]|[][{}"]|\n[ \t]*(?=\n)""")
"""All that can open or close such a part."""
_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)"}
_OPENS_AN_ARRAY = re.compile(r"""[ \t]*(["{[\n]|\r\n)""")
_CODE = re.compile(r"(?: {4}|\t)\s*(?![-*+•\s]|\d+[.)]).*|\s*(?:[\w.\[\]]+ ?= ?\S.*[^.!?]|[\w.]+\(.*\);?|.*\);)")


def is_code(line: str) -> bool:
    """One that the model has put no fence around."""
    return bool(_CODE.fullmatch(line))


class Verbatim:
    def __init__(self) -> None:
        self._closer = ""
        self._depth = 0
        self._in_string = False

    @property
    def is_open(self) -> bool:
        return bool(self._closer or self._depth)

    @property
    def is_inline(self) -> bool:
        return self._closer in ("`", "``", "\\)")

    def take(self, sign: str, after: str) -> None:
        """`after` is what follows the sign, up to the next word."""
        if sign.startswith("\n"):
            # A stray backtick or brace must not swallow the rest of the reply.
            if not self._closer.startswith(("```", "~~~")) and not (
                self._depth and after.lstrip()[:1] in list('"{}[]')
            ):
                self._closer, self._depth, self._in_string = "", 0, False
        elif self._closer:
            closes = sign == self._closer or (not self.is_inline and sign.startswith(self._closer))
            self._closer = "" if closes else self._closer
        elif self._depth:
            self._in_string ^= sign == '"'
            if not self._in_string:
                self._depth += (sign in ("{", "[")) - (sign in ("}", "]"))
        elif sign == "{" or (sign == "[" and _OPENS_AN_ARRAY.match(after)):
            self._depth = 1
        else:
            self._closer = sign if sign[0] in "`~" else _CLOSERS.get(sign, "")
