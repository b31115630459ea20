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
    """Of its text alone, so that a side gets nothing for a tool call or for what it throws away."""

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
                if event.error or not reply.text:
                    raise SystemExit(f"{message[:60]!r} got no reply: {event.error or event.notices}")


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
        }
        url = f"{self.url.rstrip('/').removesuffix('/v1')}/v1/chat/completions"
        with connect_sse(HTTP, "POST", url, json=body) as source:
            for event in source.iter_sse():
                if event.data != "[DONE]" and (text := CompletionChunk.model_validate_json(event.data).text):
                    reply.add(text)
