import asyncio

from odel.errors import InvalidInput
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.tools.calculator import evaluate
from odel_gateway.tools.tool import Outcome, Tool, ToolFailed, Updates, required_text, texts


async def _run(turn: TurnContext, call: Call) -> Updates:
    expression = required_text(call, "expression")
    try:
        value = await asyncio.to_thread(evaluate, expression, turn.now())
    except InvalidInput as error:
        raise ToolFailed(error.message) from error
    yield Outcome(f"{expression} = {value}")


CALCULATE = Tool(
    "calculate",
    "Work out a sum, a percentage, a date, the time now, or a conversion of units.",
    texts(expression="Such as 8% of (120 + 35), today + 3 weeks, now, or 5 miles to km."),
    _run,
    "Calculating",
    read_only=True,
    only_for="this tool",
)
