"""The numbers that a program puts before the items of a list."""

from enum import Enum, auto

_ROMAN_DIGITS = [(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")]
_ROMAN_DIGITS += [(10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]
_LARGEST_ROMAN = 3999


class Numerals(Enum):
    ARABIC = auto()
    LETTERS = auto()
    """After z come aa, ab and ac, as in a browser."""
    REPEATED_LETTERS = auto()
    """After z come aa, bb and cc, as in Office."""
    ROMAN = auto()


def spell(number: int, numerals: Numerals, *, upper: bool = False) -> str:
    if numerals is Numerals.ARABIC or not 0 < number <= _LARGEST_ROMAN:
        return str(number)
    text = ""
    if numerals is Numerals.ROMAN:
        for value, digit in _ROMAN_DIGITS:
            count, number = divmod(number, value)
            text += digit * count
    else:
        rounds, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter)
        if rounds:
            text = spell(rounds, numerals) + text if numerals is Numerals.LETTERS else text * (rounds + 1)
    return text.upper() if upper else text
