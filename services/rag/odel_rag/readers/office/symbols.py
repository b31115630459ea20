"""Symbol fonts draw their own signs for ordinary letters: in Symbol, "5 mg" shows as "5 μg"."""

from odel_rag.readers.file import File
from odel_rag.readers.omissions import Omission

# Office stores these fonts' characters either as they were typed or moved to this private range.
_PRIVATE_RANGE = 0xF000
_GREEK = "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"
_SYMBOL = {
    **{ord(sign): sign for sign in "!#%&()*+,-./0123456789:;<=>?[]_{|}"},
    **dict(enumerate(_GREEK, start=ord("a"))),
    **dict(enumerate(_GREEK.upper(), start=ord("A"))),
    **dict(zip(b"\xa0\xa3\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb6\xb7", "€≤∞↔←↑→↓°±≥\xd7∂•", strict=True)),
    **dict(zip(b"\xb8\xb9\xba\xbb\xc6\xce\xd2\xd3\xd4\xd6\xd7\xde\xe5\xf2", "÷≠≡≈∅∈®©™√⋅⇒∑∫", strict=True)),
}
_WINGDINGS = dict(
    zip(b"\x28\x2a\x4a\x4c\x6c\x6f\x71\x78\xa7\xa8\xe0\xe8\xfb\xfc\xfd\xfe", "☎✉☺☹●☐☐☒▪☐→→✗✓☒☑", strict=True)
)
_FONTS = {
    "Symbol": _SYMBOL,
    "Wingdings": _WINGDINGS,
    "Wingdings 2": dict(zip(b"\x4f\x50\x51\x52\x53\x54\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "Wingdings 3": {},
    "Webdings": {0x61: "✓", 0x72: "✗"},
}


def as_drawn(text: str, font: str, file: File) -> str:
    if (signs := _FONTS.get(font)) is None:
        return text
    drawn = []
    for character in text:
        code = ord(character) - _PRIVATE_RANGE if 0 <= ord(character) - _PRIVATE_RANGE < 256 else ord(character)
        sign = chr(code) if code > 255 or code <= ord(" ") else signs.get(code)
        if sign is None:
            file.omit(Omission.SYMBOLS)
        drawn.append(sign or " ")
    return "".join(drawn)
