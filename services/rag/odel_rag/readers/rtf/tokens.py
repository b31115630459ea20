"""RTF's syntax: groups in braces, control words, and text."""

import re
from collections.abc import Iterator

OPEN, CLOSE, TEXT = "{", "}", ""
_TOKEN = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|([^\\{}]+)|([{}])|\\'([0-9a-fA-F]{2})|\\(.)", re.S)
_SYMBOLS = {b"\n": "par", b"\r": "par", b"\t": "tab", b"*": "*", b"~": "~", b"_": "_"}


def tokens(data: bytes) -> Iterator[tuple[str, int | None, bytes]]:
    """Each is its kind or its control word, the word's number, and the bytes of text."""
    position = 0
    while token := _TOKEN.match(data, position):
        position = token.end()
        word, number, text, brace, code, symbol = token.groups()
        if word == b"bin":
            position += max(int(number or 0), 0)
        elif word:
            yield word.decode(), int(number) if number else None, b""
        elif text:
            if text := text.translate(None, b"\r\n\0"):
                yield TEXT, None, text
        elif brace:
            yield brace.decode(), None, b""
        elif code or symbol in b"\\{}":
            yield TEXT, None, bytes([int(code, 16)]) if code else symbol
        elif symbol in _SYMBOLS:
            yield _SYMBOLS[symbol], None, b""
