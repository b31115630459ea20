"""Arithmetic, percentages, dates and units, in the forms that a small language model writes."""

from datetime import datetime

from odel.errors import InvalidInput
from odel_gateway.tools.calculator import arithmetic, dates, notation

LONGEST_EXPRESSION = 500


def evaluate(expression: str, now: datetime) -> str:
    """The result as text, or InvalidInput. `now` is in the user's time zone."""
    if len(expression) > LONGEST_EXPRESSION:
        raise InvalidInput(f"The expression is over {LONGEST_EXPRESSION} characters. Work it out in parts.")
    text = dates.with_digits(notation.tidy(expression))
    return dates.calculate(text, now) if dates.mentioned_in(text) else arithmetic.calculate(text)
