"""A transcript in plain words, for short questions and for models that know no tool messages."""

import json
from collections.abc import Sequence

from odel.wire.llm import Message, TextPart
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.shortening import brief, one_line, shortened

_DESCRIPTION_CHARACTERS = 240
_EARLIER_CHARACTERS = 200
_VALUE_CHARACTERS = 200


def summary_of(tool: ToolSpec) -> str:
    return one_line(tool.description, _DESCRIPTION_CHARACTERS) or tool.name.replace("_", " ")


def spelt(call: Call) -> str:
    values = (value if isinstance(value, str) else json.dumps(value) for value in call.arguments.values())
    return f"{call.name}({', '.join(one_line(value, _VALUE_CHARACTERS) for value in values)})"


def listed(results: Sequence[Result]) -> str:
    verbs = {"ok": "gave", "failed": "failed", "invalid": "failed", "withheld": "was not run"}
    return "\n".join(f"{spelt(each.call)} {verbs[each.status]}: {each.content}" for each in results)


def known_from(transcript: Transcript, results: Sequence[Result]) -> str:
    return f"{transcript.material}\n{listed([result for result in results if result.ran])}".strip()


def request_of(transcript: Transcript, label: str = "Request") -> str:
    """With the turn before, since a follow-up says little by itself. It holds nothing from documents or pictures."""
    request = f"{label}: {brief(transcript.words)}"
    if transcript.previous is None:
        return request
    words, reply = (
        shortened(text, _EARLIER_CHARACTERS) for text in (transcript.previous.words, transcript.previous.reply)
    )
    return f"Earlier, the user wrote: {words}\nThe assistant replied: {reply}\n\n{request}"


def without_tool_messages(messages: Sequence[Message]) -> list[Message]:
    """Results go after the request that they serve, or a small model says that it cannot do what was just done."""
    plain: list[Message] = []
    names: dict[str | None, str] = {}
    for place, message in enumerate(messages):
        if message.tool_calls:
            names |= {call.id: call.function.name for call in message.tool_calls}
        elif message.role == "tool":
            note = f"\n[You ran the tool {names[message.tool_call_id]} for this. Its result: {message.text}]"
            is_last = not any(later.role == "tool" or later.tool_calls for later in messages[place + 1 : place + 2])
            # A client that trims its history may have cut off the request.
            plain += [] if plain and plain[-1].role == "user" else [Message(role="user")]
            plain[-1] = _extended(plain[-1], note + "\nTell me what came of it." * is_last)
        else:
            plain.append(message)
    return plain


def _extended(message: Message, text: str) -> Message:
    content = message.content + text if isinstance(message.content, str) else [*message.content, TextPart(text=text)]
    return message.model_copy(update={"content": content})
