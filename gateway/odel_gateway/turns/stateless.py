"""Turns that are not stored, because their client sends the whole conversation each time."""

import copy
import hashlib
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from cachetools import LRUCache

from odel.wire.events import DoneEvent, Event
from odel_gateway.core.calls import Step
from odel_gateway.core.workspace import TurnRecord
from odel_gateway.upstream import Services

Result = TypeVar("Result")

_MOST_KEPT = 256


class NoJournal:
    async def append(self, first_number: int, events: list[Event]) -> None:
        """The log in memory is all there is."""

    async def finish(self, number: int, done: DoneEvent, record: TurnRecord) -> None:
        """The log in memory is all there is."""


class StatelessCache:
    """So that each picture and recording is perceived only once, and no tool of the agent's runs twice."""

    def __init__(self) -> None:
        self.own_steps: LRUCache[tuple[str, str], list[Step]] = LRUCache(_MOST_KEPT)
        """By owner and call: the steps before a call that went to the client, who never saw them."""
        self._kept: LRUCache[tuple[object, ...], Any] = LRUCache(_MOST_KEPT)

    def services_for(self, owner: str, services: Services) -> Services:
        mine: Any = copy.copy(services)
        mine.vision, mine.stt = copy.copy(services.vision), copy.copy(services.stt)
        mine.vision.look = self._remembering(owner, services.vision.look)
        mine.stt.transcribe = self._remembering(owner, services.stt.transcribe)
        remembering: Services = mine
        return remembering

    def _remembering(self, owner: str, perceive: Callable[..., Awaitable[Result]]) -> Callable[..., Awaitable[Result]]:
        async def once(data: bytes, *options: object) -> Result:
            key = (owner, hashlib.sha256(data).digest(), *(option for option in options if not callable(option)))
            result: Result = self._kept[key] if key in self._kept else await perceive(data, *options)
            self._kept[key] = result
            return result

        return once
