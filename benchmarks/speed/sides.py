"""The servers that are compared, each timed as its client sees it."""

import time
from dataclasses import dataclass, field
from typing import Protocol

import httpx
from httpx_sse import connect_sse

from odel.client import Odel
from odel.wire.events import DoneEvent, TextEvent
from odel.wire.llm import CompletionChunk
from odel_gateway.agent.prompts import SYSTEM

HTTP = httpx.Client(timeout=None, trust_env=False)


@dataclass
class Reply:
    began: float = field(default_factory=time.perf_counter)
    times: list[float] = field(default_factory=list)
    text: str = ""
    tokens: int = 0
    """Without the one that stopped it."""

    def add(self, piece: str) -> None:
        self.times.append(time.perf_counter())
        self.text += piece

    @property
    def first_token_s(self) -> float:
        return self.times[0] - self.began

    @property
    def tokens_a_second(self) -> float:
        return (self.tokens - 1) / (self.times[-1] - self.times[0])


class Side(Protocol):
    name: str

    def ask(self, message: str, reply: Reply, max_tokens: int, temperature: float) -> None:
        """Fills `reply` as it streams, so that another thread can watch it."""


@dataclass
class OdelSide:
    name: str
    odel: Odel

    def ask(self, message: str, reply: Reply, max_tokens: int, temperature: float) -> None:
        for event in self.odel.stream(message, max_tokens=max_tokens, temperature=temperature, collections=[]):
            if isinstance(event, TextEvent):
                reply.add(event.delta)
            elif isinstance(event, DoneEvent):
                self.odel.erase(event.conversation_id)
                if event.error or event.tool_calls:
                    raise SystemExit(f"{message[:60]!r} got no plain reply: {event.error or event.tool_calls}")
                reply.tokens = event.usage.completion_tokens - all(each.code != "reply_cut" for each in event.notices)


@dataclass
class Peer:
    name: str
    url: str

    def ask(self, message: str, reply: Reply, max_tokens: int, temperature: float) -> None:
        body = {
            "messages": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": message}],
            "max_tokens": max_tokens,
            "temperature": temperature,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        url, stopped = f"{self.url.rstrip('/').removesuffix('/v1')}/v1/chat/completions", False
        with connect_sse(HTTP, "POST", url, json=body) as source:
            for event in source.iter_sse():
                if event.data != "[DONE]":
                    chunk = CompletionChunk.model_validate_json(event.data)
                    stopped |= any(choice.finish_reason == "stop" for choice in chunk.choices)
                    if chunk.text:
                        reply.add(chunk.text)
                    if chunk.usage:
                        reply.tokens = chunk.usage.completion_tokens - stopped
