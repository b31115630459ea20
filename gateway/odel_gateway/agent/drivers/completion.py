"""One streamed completion, as a driver's moves."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from odel.wire.events import NoticeEvent, ReasoningEvent, TextEvent
from odel.wire.llm import CompletionOptions, CompletionRequest, FunctionCall, Message
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import Calls, Move
from odel_gateway.text.reasoning import ThinkSplitter
from odel_gateway.upstream.llm import REASONING_EFFORT, Llm
from odel_gateway.upstream.questions import parsed_object

REPLY_CUT = "reply_cut"


def request_for(messages: list[Message], options: CompletionOptions, **fields: Any) -> CompletionRequest:
    return CompletionRequest(**dict(options) | {"messages": messages, "reasoning_effort": REASONING_EFFORT} | fields)


async def complete(llm: Llm, request: CompletionRequest) -> AsyncGenerator[Move, None]:
    splitter = ThinkSplitter() if llm.upstream.endpoint.reasons else None
    written: dict[tuple[int, str | None], FunctionCall] = {}
    # Some servers give every call the same index, and tell them apart by the id on each one's first part.
    ids: dict[int, str | None] = {}
    is_cut = False
    for notice in llm.unhonoured(request):
        yield notice
    async with aclosing(llm.stream(request)) as chunks:
        async for chunk in chunks:
            if chunk.usage:
                yield chunk.usage
            for choice in chunk.choices:
                delta, is_cut = choice.delta, is_cut or choice.finish_reason == "length"
                reasoning, text = splitter.feed(delta.content or "") if splitter else ("", delta.content or "")
                for move in _said((delta.reasoning_content or "") + reasoning, text):
                    yield move
                for part in delta.tool_calls or []:
                    ids[part.index] = part.id or ids.get(part.index)
                    call = written.setdefault((part.index, ids[part.index]), FunctionCall(name="", arguments=""))
                    call.name = call.name or part.function.name or ""
                    call.arguments += part.function.arguments or ""
    for move in _said(*splitter.flush()) if splitter else ():
        yield move
    if is_cut:
        yield NoticeEvent(code=REPLY_CUT, message="The reply reached its length limit. Raise max_tokens.")
    if written:
        yield calls_in(list(written.values()))


def calls_in(written: list[FunctionCall]) -> Calls:
    calls, refused = [], []
    for function in written:
        if (arguments := parsed_object(function.arguments or "{}")) is not None:
            calls.append(Call(name=function.name, arguments=arguments))
        else:
            content = "The model did not finish writing the arguments. Ask for something shorter."
            refused.append(Result(call=Call(name=function.name, arguments={}), content=content, status="invalid"))
    return Calls(calls, refused)


def _said(reasoning: str, text: str) -> Iterator[Move]:
    if reasoning:
        yield ReasoningEvent(delta=reasoning)
    if text:
        yield TextEvent(delta=text)
