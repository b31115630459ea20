"""The operators and functions that an expression may use. A value is a number, or a quantity with a unit."""

import ast
import math
import operator
import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from odel_gateway.tools.calculator import units
from odel_gateway.tools.calculator.numbers import MOST_DIGITS, Number, Percent, power, rounded, whole


def _add(left: Any, right: Any) -> Any:
    return left * (1 + right) if isinstance(right, Percent) and not isinstance(left, Percent) else left + right


def _subtract(left: Any, right: Any) -> Any:
    return _add(left, Percent(-right)) if isinstance(right, Percent) else left - right


def _power(base: Any, exponent: Number) -> Any:
    if isinstance(base, Number):
        return power(base, exponent)
    return units.quantity(power(base.magnitude, exponent), base.units**exponent)


def _round(value: Any, ndigits: Number = 0) -> Any:
    if isinstance(value, Number):
        return rounded(value, ndigits)
    return units.quantity(rounded(value.magnitude, ndigits), value.units)


def _tan(angle: Number) -> float:
    return _circular(math.sin)(angle) / _circular(math.cos)(angle)


def _circular(function: Callable[[Number], float]) -> Callable[[Number], float]:
    """Pi is not exact, so sin(pi) would otherwise be a tiny number instead of zero."""
    return lambda angle: 0.0 if abs(result := function(angle)) < 1e-15 * min(abs(float(angle)), 100) else result


def _of_many(function: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *values: function(values[0] if len(values) == 1 and isinstance(values[0], list) else values)


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    return lambda *numbers: function(*(whole(number, MOST_DIGITS) for number in numbers))


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "log2", "log10", "floor", "ceil", "degrees", "radians")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "hypot")},
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    **{name: _of_many(lambda values: sum(values) / len(values)) for name in ("mean", "average", "avg")},
    "median": _of_many(statistics.median),
    "min": _of_many(min),
    "max": _of_many(max),
    "sum": _of_many(sum),
    "gcd": lambda *numbers: math.gcd(*map(whole, numbers)),
    "lcm": lambda *numbers: math.lcm(*(whole(number, 10**30) for number in numbers)),
    "sin": _circular(math.sin),
    "cos": _circular(math.cos),
    "tan": _tan,
    "ln": math.log,
    "abs": abs,
    "int": math.trunc,
    "round": _round,
    "pow": _power,
    "sqrt": lambda value: _power(value, Fraction(1, 2)),
    "cbrt": lambda value: _power(value, Fraction(1, 3)),
    "percent": lambda number: Percent(number / 100),
    "quantity": lambda amount, unit: units.quantity(amount * unit.magnitude, unit.units),
}
