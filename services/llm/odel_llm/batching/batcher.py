"""Continuous batching: each pass of the model carries every reply forward, and reads some of the waiting prompts."""

from collections import deque

import numpy as np

from odel.errors import OdelError, Unavailable
from odel_llm.batching.draft import Draft
from odel_llm.batching.network import Network, Reading
from odel_llm.batching.request import Request
from odel_llm.batching.speculation import guess

# A pass cannot be interrupted, so these bound how long a prompt delays a cancel, and pauses other streams.
_PROMPT_TOKENS_IN_A_PASS, _PROMPT_TOKENS_BESIDE_REPLIES = 128, 48
# With each pass a waiting prompt counts as so many tokens shorter. A steady flow of short ones would starve it.
_AGEING = 16


def lost(reason: str) -> OdelError:
    return Unavailable(f"The engine lost this reply: {reason}. Try again.", code="engine_failed")


class Batcher:
    def __init__(self, network: Network, draft: Draft | None) -> None:
        self._network = network
        self._draft = draft
        self._waiting: deque[Request] = deque()
        self._running: list[Request] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._running)

    def add(self, request: Request) -> None:
        if self._room_for(request) > self._network.cache.capacity:
            return request.outbox.put(lost("it does not fit the cache"))
        request.context = self._network.cache.new_context()
        self._waiting.append(request)

    def step(self) -> None:
        self._admit()
        writing = [request for request in self._running if request.written]
        parts = self._prompt_parts(_PROMPT_TOKENS_BESIDE_REPLIES if writing else _PROMPT_TOKENS_IN_A_PASS)
        writing += [
            request for request, part in parts.items() if len(request.context) + len(part) == len(request.tokens)
        ]
        guesses = dict(zip(writing, guess(writing, self._network, self._draft), strict=True))
        readings = {request: Reading(request.context, part) for request, part in parts.items()}
        for request, guessed in guesses.items():
            unread = request.tokens[len(request.context) :]
            readings[request] = Reading(request.context, unread + guessed, scored=len(guessed) + 1)
        if readings:
            for request, logits in zip(readings, self._network.read(list(readings.values())), strict=True):
                if request in guesses:
                    self._write(request, logits, guesses[request])

    def give_up(self, reason: str) -> None:
        """After a pass that failed, and may have left any block half written."""
        for request in self._running:
            request.outbox.put(lost(reason))
        self._running.clear()
        self._network.forget()
        if self._draft:
            self._draft.forget()

    def _admit(self) -> None:
        """In order of arrival, while each one's longest reply fits: a full cache would cut a reply short."""
        for request in [request for request in self._running if request.abandoned]:
            self._end(request)
        self._waiting = deque(request for request in self._waiting if not request.abandoned)
        room = self._network.cache.capacity - sum(map(self._room_for, self._running))
        while self._waiting and (room := room - self._room_for(self._waiting[0])) >= 0:
            self._running.append(request := self._waiting.popleft())
            self._network.restore(request.tokens)

    def _room_for(self, request: Request) -> int:
        return self._network.cache.room_for(request.most_tokens)

    def _prompt_parts(self, room: int) -> dict[Request, list[int]]:
        """Those with least to read go first, and share a pass only with prompts that also end in it."""
        cache = self._network.cache
        # The last token is always read, since the cache holds no scores.
        known = {request: cache.known(request.tokens[:-1]) for request in self._running if not request.written}
        parts: dict[Request, list[int]] = {}
        for request in known:
            request.passes_waited += 1
        for request in sorted(known, key=lambda each: len(each.tokens) - known[each] - _AGEING * each.passes_waited):
            if parts and len(request.tokens) - known[request] > room:
                break
            if known[request] > len(request.context):
                cache.resume(request.context, request.tokens[:-1])
            parts[request] = request.tokens[len(request.context) : len(request.context) + room]
            room -= len(parts[request])
        return parts

    def _write(self, request: Request, logits: np.ndarray, guessed: list[int]) -> None:
        """The scores after a guess count only if the model, left to itself, makes that same choice."""
        written = request.written
        for scores, expected in zip(logits, [*guessed, None], strict=True):
            request.write(token := request.sampler.choose(scores))
            if token != expected:
                break
        if not written and request.generation.fixed_tokens:
            self._network.save(request.context, request.generation.fixed_tokens)
        self._network.cache.cut(request.context, len(request.tokens) - 1)
        if self._draft:
            self._draft.hear_verdict(request, request.written - written - 1)
        # An ending in which the grammar leaves no choice needs no pass.
        if request.tokens_left and len(ending := request.sampler.forced_ending()) <= request.tokens_left:
            for token in ending:
                request.write(token)
        if not request.tokens_left:
            self._end(request)

    def _end(self, request: Request) -> None:
        self._running.remove(request)
        self._network.cache.release(request.context)
        if self._draft:
            self._draft.release(request)
        request.outbox.put(None)
