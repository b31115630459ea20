"""Numbers stay exact fractions while they can, and never grow so long that a step is slow."""

import math
from decimal import Context, Decimal
from fractions import Fraction

Number = Fraction | float

MOST_DIGITS = 1000
_LIMIT = 10**MOST_DIGITS
_SHOWN_DIGITS = 12


class Percent(Fraction):
    """Added to an amount, it is a share of that amount. Any arithmetic on it gives a plain fraction."""


def literal(text: str) -> Fraction:
    number = Decimal(text)
    if abs(number.adjusted()) >= MOST_DIGITS:
        raise OverflowError
    return Fraction(number)


def bounded(number: Number | int) -> Number:
    if isinstance(number, float):
        if not math.isfinite(number):
            raise OverflowError
        return number
    if abs(number.numerator) >= _LIMIT or number.denominator >= _LIMIT:
        return _approximate(float(number))
    return Fraction(number) if isinstance(number, int) else number


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        digits = math.log10(max(abs(base.numerator), base.denominator)) * abs(exponent.numerator)
        if exponent.denominator == 1 and digits < MOST_DIGITS:
            return base**exponent.numerator
        if base < 0 and exponent.numerator % 2 and exponent.denominator % 2:
            return -power(-base, exponent)
    return _approximate(math.pow(base, exponent)) if base else math.pow(base, exponent)


def rounded(number: Number, ndigits: Number = 0) -> Fraction:
    """Halves go away from zero, as with money, and not to the even neighbour."""
    scale = Fraction(10) ** whole(ndigits, MOST_DIGITS)
    size = math.floor(abs(Fraction(str(number))) * scale + Fraction(1, 2)) / scale
    return -size if number < 0 else size


def whole(number: Number, most: int = _LIMIT) -> int:
    if not -most <= number <= most:
        raise OverflowError
    if number != int(number):
        raise ValueError
    return int(number)


def show(number: Number) -> str:
    if isinstance(number, float):
        return f"{number or 0:.{_SHOWN_DIGITS}g}"
    # A short decimal is given in full, and a long one keeps at least its cents.
    digits = len(str(abs(int(number))))
    context = Context(prec=digits + 20 if 10**20 % number.denominator == 0 else max(_SHOWN_DIGITS, digits + 4))
    decimal = context.divide(number.numerator, number.denominator).normalize(context)
    return format(decimal, "f" if decimal.adjusted() > -10 else "e")


def _approximate(number: float) -> float:
    """For a result that cannot be zero, so that zero means it was too small for a float."""
    if number == 0:
        raise OverflowError
    return number
