"""What the operator's tools share, be they Python functions or an MCP server's: limits and results."""

import asyncio
import copy
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from odel.tools import DEFAULT_MAX_CHARACTERS, DEFAULT_TIMEOUT_S
from odel.wire.events import NoticeEvent
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Arguments, Call
from odel_gateway.core.driver import Schema
from odel_gateway.text.shortening import shortened
from odel_gateway.tools.tool import Outcome, Tool, ToolFailed, Updates


@dataclass(frozen=True)
class Handling:
    direct: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    max_characters: int = DEFAULT_MAX_CHARACTERS
    confirm: bool = False
    read_only: bool | None = None


def operators_tool(
    name: str, description: str, parameters: Schema, function: Callable[[Arguments], Awaitable[str]], handling: Handling
) -> Tool:
    async def run(_: TurnContext, call: Call) -> Updates:
        limit = handling.max_characters
        try:
            async with asyncio.timeout(handling.timeout_s):
                # A copy, because a tool may change what it is given, and the call is kept.
                result = await function(copy.deepcopy(call.arguments))
        except TimeoutError:
            raise ToolFailed(f"It gave no result within {handling.timeout_s:g} s.", code="tool_timeout") from None
        except ToolFailed as error:
            raise ToolFailed(_storable(shortened(error.message, limit))) from error
        if len(result) > limit:
            message = f"{name} gave {len(result):,} characters, of which the first {limit:,} were kept."
            yield NoticeEvent(code="result_cut", message=message)
        result = _storable(result[:limit]) or "Done."
        yield Outcome(result, reply=result if handling.direct else None)

    return Tool(
        name, description, parameters, run, f"The {name} tool", read_only=handling.read_only, confirm=handling.confirm
    )


def _storable(text: str) -> str:
    """Python strings, file names above all, can hold lone surrogates, which JSON and SQLite refuse."""
    return text.encode(errors="replace").decode()
