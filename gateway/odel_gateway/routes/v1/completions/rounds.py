"""A list of OpenAI's messages, as the turns that it stands for."""

import re
from dataclasses import dataclass, field

from odel.errors import InvalidInput
from odel.wire.llm import ImagePart
from odel.wire.openai import AudioPart, ChatMessage, ToolCall
from odel_gateway.core.calls import Call, Result, Step
from odel_gateway.upstream.questions import parsed_object

# Nothing is stored, so a drawing travels in the reply, and comes back with the history.
DRAWING = re.compile(r"!\[(?P<prompt>[^][]*)\]\((?P<url>data:image/png;base64,[\w+/=]+)\)")
_SYSTEM_ROLES = ("system", "developer")


@dataclass
class Round:
    """What the user sent, and all that followed it."""

    texts: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    batches: list[list[ToolCall]] = field(default_factory=list)
    """The calls of each assistant message that has any."""
    results: dict[str, str] = field(default_factory=dict)
    replies: list[str] = field(default_factory=list)

    @property
    def calls(self) -> list[ToolCall]:
        return [call for batch in self.batches for call in batch]

    def step_of(self, batch: list[ToolCall]) -> Step:
        def result(written: ToolCall) -> Result:
            arguments = parsed_object(written.function.arguments) or {}
            call = Call(id=written.id, name=written.function.name, arguments=arguments)
            return Result(call=call, content=self.results.get(written.id, "none"))

        return Step(results=list(map(result, batch)))

    @property
    def message(self) -> str | None:
        return "\n\n".join(self.texts).strip() or None


def system_message(messages: list[ChatMessage]) -> str | None:
    texts = [message.text for message in _with_a_user(messages) if message.role in _SYSTEM_ROLES]
    return "\n\n".join(texts) if texts else None


def _with_a_user(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Where no user speaks, the system message is the request: many chat templates need a user's turn."""
    if any(message.role == "user" for message in messages):
        return messages
    return [each.model_copy(update={"role": "user"}) if each.role in _SYSTEM_ROLES else each for each in messages]


def rounds_of(messages: list[ChatMessage]) -> list[Round]:
    """The last is the one to answer."""
    rounds, messages = [Round()], _with_a_user(messages)
    for message in messages:
        current = rounds[-1]
        if message.role == "user":
            if current.replies or current.calls:
                rounds.append(current := Round())
            current.texts.append(message.text)
            current.attachments += _attachments(message)
        elif message.role == "assistant":
            current.batches += [message.tool_calls] if message.tool_calls else []
            current.replies += [message.text] if message.text else []
        elif message.role == "tool":
            if message.tool_call_id is None or message.tool_call_id not in [call.id for call in current.calls]:
                raise InvalidInput("A tool message must follow the call that its tool_call_id names.", param="messages")
            current.results[message.tool_call_id] = message.text
    last = rounds[-1]
    if missing := [call.id for call in last.calls if call.id not in last.results]:
        raise InvalidInput(f"The call {missing[0]} has no result. Add a tool message for it.", param="messages")
    spoken = [message.role for message in messages if message.role not in _SYSTEM_ROLES]
    if not (last.message or last.attachments) or spoken[-1] == "assistant":
        raise InvalidInput("There is nothing to answer. End with a user message or a tool's result.", param="messages")
    return rounds


def _attachments(message: ChatMessage) -> list[str]:
    return [
        part.image_url.url if isinstance(part, ImagePart) else f"data:;base64,{part.input_audio.data}"
        for part in message.parts
        if isinstance(part, ImagePart | AudioPart)
    ]
