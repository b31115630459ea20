"""Tool calls, and what came of them."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field

from odel.wire.events import NoticeEvent
from odel.wire.llm import FunctionCall, Message, ToolCall
from odel_gateway.core.ids import new_id

Arguments = dict[str, Any]


class Call(BaseModel):
    id: str = Field(default_factory=lambda: new_id("call"))
    name: str
    arguments: Arguments

    def repeats(self, other: "Call") -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)

    def as_openai(self) -> ToolCall:
        arguments = json.dumps(self.arguments, ensure_ascii=False)
        return ToolCall(id=self.id, function=FunctionCall(name=self.name, arguments=arguments))


def repeat_notice(call: Call) -> NoticeEvent:
    return NoticeEvent(code="repeated_call", message=f"The same {call.name} call came twice, and ran once.")


class Result(BaseModel):
    call: Call
    content: str
    status: Literal["ok", "failed", "invalid", "withheld"] = "ok"
    """A call with invalid arguments, like one that was withheld, did not run."""
    direct: bool = False
    """Whether the user has been told of it already."""

    @property
    def ran(self) -> bool:
        return self.status in ("ok", "failed")

    @property
    def is_settled(self) -> bool:
        """A call that a check withheld may come again later. One that the user declined may not."""
        return self.status != "withheld" or self.direct


class Step(BaseModel):
    """The calls that the model made at one time, with what came of them."""

    results: list[Result]
    text: str = ""
    """What a /v1 client's assistant message says beside its calls."""

    def messages(self) -> list[Message]:
        calls = Message(
            role="assistant", content=self.text, tool_calls=[each.call.as_openai() for each in self.results]
        )
        return [
            calls,
            *(Message(role="tool", tool_call_id=each.call.id, content=each.content) for each in self.results),
        ]
