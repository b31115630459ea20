from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field

from odel.errors import InvalidInput, UpstreamFailed
from odel.services import ServiceName
from odel.wire.events import Event
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Arguments, Call
from odel_gateway.core.driver import Schema, ToolSpec
from odel_gateway.core.history import Picture
from odel_gateway.documents.retrieval import Reading
from odel_gateway.settings import GatewaySettings

BAD_ARGUMENTS = "bad_arguments"


class ToolFailed(UpstreamFailed):
    """A tool ran and failed in a way that the model may be able to mend, or else explain."""

    code = "tool_failed"


@dataclass(frozen=True)
class Outcome:
    content: str
    """What happened, for the `tool_result` event and the model."""
    reply: str | None = None
    """Goes straight to the user."""
    spoken: bool = False
    reading: Reading = field(default_factory=Reading)
    picture: Picture | None = None
    links: Sequence[str] = ()


Updates = AsyncGenerator[Event | Outcome, None]


async def _always(_: TurnContext) -> bool:
    return True


async def _as_written(_: TurnContext, arguments: Arguments) -> Arguments:
    return arguments


@dataclass(frozen=True)
class Tool(ToolSpec):
    """One that the gateway runs."""

    run: Callable[[TurnContext, Call], Updates]
    """Yields events, then one outcome. Raises an `OdelError` to fail."""
    activity: str
    """The subject of "… is unavailable"."""
    _: KW_ONLY
    service: ServiceName | None = None
    """Without which it is not offered."""
    is_set_up: Callable[[GatewaySettings], bool] = lambda _: True
    is_usable: Callable[[TurnContext], Awaitable[bool]] = _always
    """Whether the conversation has what it works on."""
    with_defaults: Callable[[TurnContext, Arguments], Awaitable[Arguments]] = _as_written
    confirm: bool = False


def texts(*optional: str, **descriptions: str) -> Schema:
    """The parameters of a tool that takes only strings."""
    return {
        "type": "object",
        "properties": {name: {"type": "string", "description": text} for name, text in descriptions.items()},
        "required": [name for name in descriptions if name not in optional],
        "additionalProperties": False,
    }


def required_text(call: Call, name: str, longest: int | None = None) -> str:
    """Checked here, because a length in the schema makes the grammar far slower."""
    text: str = call.arguments[name].strip()
    if not any(char.isalnum() for char in text) or (longest and len(text) > longest):
        raise InvalidInput(f"The model wrote no usable {name}. Say in a few words what you want.", code=BAD_ARGUMENTS)
    return text
