"""A turn's events in the shape of a completion. What that has no place for goes into the extra field `odel`."""

import re
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from odel.data_urls import encode_data_url
from odel.wire.events import CitationEvent, DoneEvent, Event, ImageEvent, NoticeEvent, ReasoningEvent, TextEvent
from odel.wire.openai import ToolCall
from odel.wire.rag import Source
from odel_gateway.agent.drivers.completion import REPLY_CUT
from odel_gateway.core.ids import new_id
from odel_gateway.routes.v1.completions.turn import CompletionTurn
from odel_gateway.upstream.llm import REPLY_ABORTED, REPLY_FILTERED

Json = dict[str, Any]

# Some clients fail on a line longer than 64 KB.
_PIECE_CHARACTERS = 16_000
# OpenAI has no word for a reply that was broken off, and "length" tells a client that it is not whole.
_ENDINGS = {REPLY_CUT: "length", REPLY_ABORTED: "length", REPLY_FILTERED: "content_filter"}


class Reply:
    def __init__(self, turn: CompletionTurn, model: str) -> None:
        self._turn = turn
        self._head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": model}
        self._calls: list[Json] = []
        self._sources: list[Source] = []
        self._citations: list[CitationEvent] = []

    async def whole(self) -> Json:
        deltas = [delta async for delta in self._deltas()]
        text, reasoning = ("".join(each.get(key, "") for each in deltas) for key in ("content", "reasoning_content"))
        message: Json = {"role": "assistant", "content": text} | ({"reasoning_content": reasoning} if reasoning else {})
        if self._calls:
            message |= {"content": text or None, "tool_calls": self._calls}
        choice = {"message": message, "finish_reason": self._finish_reason()}
        return self._body("chat.completion", choice) | self._usage() | self._extras()

    async def chunks(self, *, with_usage: bool) -> AsyncGenerator[Json, None]:
        """The first comes once the turn is under way, so that a refusal before it can still set the status."""
        opening: Json | None = {"role": "assistant"}
        async with aclosing(self._deltas()) as deltas:
            async for delta in deltas:
                if opening or delta:
                    yield self._chunk((opening or {}) | delta)
                opening = None
        yield self._chunk(opening or {}, self._finish_reason()) | self._extras()
        if with_usage:
            yield self._chunk({}) | {"choices": []} | self._usage()

    async def _deltas(self) -> AsyncGenerator[Json, None]:
        async with aclosing(self._turn.events()) as events:
            async for event in events:
                for delta in self._deltas_of(event):
                    yield delta

    def _deltas_of(self, event: Event | ToolCall) -> Iterator[Json]:
        match event:
            case TextEvent():
                yield {"content": event.delta}
            case ImageEvent():
                url = encode_data_url(self._turn.workspace.files[event.file_id], "image/png")
                description = " ".join(re.sub(r"[][\\]", " ", event.prompt).split())
                markdown = f"\n\n![{description}]({url})\n\n"
                for start in range(0, len(markdown), _PIECE_CHARACTERS):
                    yield {"content": markdown[start : start + _PIECE_CHARACTERS]}
            case ToolCall():
                yield {"tool_calls": [{"index": len(self._calls), **event.model_dump()}]}
                self._calls.append(event.model_dump())
            case ReasoningEvent():
                yield {"reasoning_content": event.delta}
            case NoticeEvent():
                self._turn.notices.append(event)
            case DoneEvent():
                self._sources, self._citations = event.sources, event.citations
                yield {}
            case _:
                yield {}

    def _finish_reason(self) -> str:
        if self._calls:
            return "tool_calls"
        return next((_ENDINGS[notice.code] for notice in self._turn.notices if notice.code in _ENDINGS), "stop")

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        return self._body("chat.completion.chunk", {"delta": delta, "finish_reason": finish_reason})

    def _body(self, kind: str, choice: Json) -> Json:
        return self._head | {"object": kind, "choices": [{"index": 0, **choice}]}

    def _usage(self) -> Json:
        return {"usage": self._turn.usage.model_dump()}

    def _extras(self) -> Json:
        notices = [notice.model_dump(exclude={"type", "turn_id"}) for notice in self._turn.notices]
        citations = [citation.model_dump(exclude={"type", "turn_id"}) for citation in self._citations]
        sources = [source.model_dump() for source in self._sources]
        return {"odel": {"notices": notices, "sources": sources, "citations": citations}}
