"""Evaluates an expression of numbers and quantities with simpleeval, and explains what goes wrong."""

import ast
import re
from collections.abc import Callable
from decimal import InvalidOperation
from typing import Any

import simpleeval

from odel.errors import InvalidInput
from odel_gateway.tools.calculator import notation, numbers, units
from odel_gateway.tools.calculator.functions import CONSTANTS, FUNCTIONS, OPERATORS

_DEEPEST = 100
_CONVERSION = re.compile(r"(.+) (?:to|in|into|as) (?!the power|to |in )((?:°|[^\W\d]).*)", re.I)
_UNREADABLE = "That cannot be read. Write one expression, such as 2 * (3 + 4), 15% of 80, today + 3 days or 5 mi to km."


def calculate(text: str) -> str:
    text = notation.without_currency(text)
    try:
        if conversion := _CONVERSION.fullmatch(text):
            return units.show(_value(conversion[1]), _value(conversion[2]))
        value = _value(text)
        return numbers.show(value) if isinstance(value, numbers.Number) else units.show(value)
    except ZeroDivisionError:
        raise InvalidInput("That divides by zero, so it has no value. Check the divisor.") from None
    except OverflowError:
        raise InvalidInput("A number in that is too large or too small. Use smaller powers and factorials.") from None
    except simpleeval.FunctionNotDefined:
        raise InvalidInput("That function is unknown. Use sqrt, round, abs, min, max, sum, mean, log or sin.") from None
    except (SyntaxError, InvalidOperation, AttributeError, simpleeval.InvalidExpression):
        raise InvalidInput(_UNREADABLE) from None
    except TypeError:
        # Pint's errors about dimensions and temperatures are type errors too.
        raise InvalidInput(
            "The units or arguments do not fit together. Write as in 2 kg + 300 g or round(2.57, 1)."
        ) from None
    except ValueError:
        raise InvalidInput("A function was given a value it cannot take, as in sqrt(-1). Check the value.") from None


def _value(text: str) -> Any:
    source = notation.as_python(text)
    # Python would skip what follows a #, and would print warnings about some strings and keywords.
    if not re.fullmatch(r"[\w .,+\-*/%()\[\]=]+", source) or re.search(r"\d\.?(?:and|else|for|i[fns]|not|or)", source):
        raise SyntaxError
    tree = ast.parse(source, mode="eval").body
    _check(tree)
    functions = {name: _checked(function) for name, function in FUNCTIONS.items()}
    evaluator = simpleeval.SimpleEval(
        operators={kind: _checked(function, lists=False) for kind, function in OPERATORS.items()},
        functions=functions | {name.upper(): function for name, function in functions.items()},
    )
    evaluator.nodes = {kind: evaluator.nodes[kind] for kind in (ast.BinOp, ast.UnaryOp, ast.Call, ast.keyword)} | {
        # The literal is read from its text, because as a float 0.1 is already inexact.
        ast.Constant: lambda node: numbers.literal(source.encode()[node.col_offset : node.end_col_offset].decode()),
        ast.Name: lambda node: CONSTANTS.get(node.id.lower()) or units.named(node.id),
        ast.List: lambda node: [evaluator.eval(source, item) for item in node.elts],
    }
    return evaluator.eval(source, tree)


def _check(node: ast.AST, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise InvalidInput("The expression is nested too deeply. Work it out in parts, or use sum(1, 2, 3).")
    if isinstance(node, ast.Tuple):
        raise InvalidInput(
            "A comma there is ambiguous. Write one expression, with 1.5 for a decimal or 1500 for thousands."
        )
    for child in ast.iter_child_nodes(node):
        _check(child, depth + 1)


def _checked(function: Callable[..., Any], *, lists: bool = True) -> Callable[..., Any]:
    """Every step's result is bounded, so no later step can be slow."""

    def step(*values: Any, **options: Any) -> Any:
        if not lists and any(isinstance(value, list) for value in values):
            raise TypeError
        result = function(*values, **options)
        if isinstance(result, numbers.Number | int):
            return numbers.bounded(result)
        return units.quantity(result.magnitude, result.units)

    return step
