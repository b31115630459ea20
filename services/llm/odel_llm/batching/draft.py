"""A draft model: a far smaller one, which guesses how a reply goes on."""

from collections.abc import Sized
from dataclasses import dataclass, field

import numpy as np

from odel_llm.batching.guess import Guess
from odel_llm.batching.network import Network, Reading, shared_length
from odel_llm.batching.request import Request

# Another guess is drafted while those so far are this likely to be right.
_WORTH_DRAFTING = 0.5
_TOKENS_IN_A_PASS = 256
# Drafting costs about this share of a pass, so it must gain as many tokens.
_COST = 0.25
# A reply starts with this many tokens to lose, and cannot save up more. In debt, it is drafted for only now and then.
_MOST_CREDIT, _CREDIT_OF_A_REST = 3.0, 0.03


@dataclass
class _Text:
    context: Sized
    tokens: list[int] = field(default_factory=list)
    """Those that the context holds."""
    credit: float = _MOST_CREDIT
    awaits_verdict: bool = False


class Draft:
    """With the model's own vocabulary. It reads the whole prompt, and samples with the same noise."""

    sure_repeat = 6
    """A repeat of this many tokens is a better guide."""
    _scored = 1

    def __init__(self, network: Network) -> None:
        self._network = network
        self._texts: dict[Request, _Text] = {}

    def takes_on(self, request: Request) -> bool:
        """Not if its cache is full, or if it guesses this reply badly, as in a language that it does not know."""
        cache = self._network.cache
        if request not in self._texts:
            if sum(cache.room_for(each.most_tokens) for each in [request, *self._texts]) > cache.capacity:
                return False
            self._texts[request] = _Text(cache.new_context())
        if (text := self._texts[request]).credit <= 0:
            text.credit += _CREDIT_OF_A_REST
        return text.credit > 0

    def extend(self, guesses: list[Guess]) -> None:
        writing, used = self._caught_up(guesses), self._scored
        for guess, _ in writing:
            self._texts[guess.request].awaits_verdict = True
        while writing:
            # All passes keep one shape, since a change of shape adds a third to the time of so small a model.
            readings = [self._reading(guess.request, tokens, self._scored) for guess, tokens in writing]
            writing = [
                (guess, tokens)
                for (guess, tokens), logits in zip(writing, self._network.read(readings), strict=True)
                if self._write(guess, tokens, logits[-used:]) and guess.chance >= _WORTH_DRAFTING
            ]
            used = 1

    def hear_verdict(self, request: Request, accepted: int) -> None:
        if (text := self._texts.get(request)) and text.awaits_verdict:
            text.credit, text.awaits_verdict = min(_MOST_CREDIT, text.credit + accepted - _COST), False

    def release(self, request: Request) -> None:
        if text := self._texts.pop(request, None):
            self._network.cache.release(text.context)

    def forget(self) -> None:
        self._texts.clear()
        self._network.forget()

    def _tokens_of(self, request: Request) -> list[int]:
        """The text so far, as the draft model reads it."""
        return list(request.tokens)

    def _write(self, guess: Guess, tokens: list[int], logits: np.ndarray) -> bool:
        """Add the next token to `tokens`, and what it stands for to `guess`. Returns whether another may follow."""
        token, chance = guess.request.sampler.guess(logits[-1], len(guess.tokens))
        tokens.append(token)
        return guess.add(token, chance)

    def _caught_up(self, guesses: list[Guess]) -> list[tuple[Guess, list[int]]]:
        """It reads a prompt only once the reply has begun, and a long one in parts."""
        ready, room = [], _TOKENS_IN_A_PASS
        for guess in guesses:
            text, tokens = self._texts[guess.request], self._tokens_of(guess.request)
            # In another vocabulary, a text may outgrow the room that was set aside for it.
            if len(tokens) + guess.limit > guess.request.most_tokens:
                continue
            if not text.tokens:
                self._network.cache.resume(text.context, tokens[:-1])
                text.tokens = tokens[: len(text.context)]
            known = shared_length(text.tokens, tokens)
            if (unread := len(tokens) - known) <= max(room, 2):
                ready.append((guess, tokens))
            elif room > 0:
                self._network.read([self._reading(guess.request, tokens[: known + room], 0)])
            room -= unread
        return ready

    def _reading(self, request: Request, tokens: list[int], scored: int) -> Reading:
        """Wrong guesses are cut from the context first."""
        text = self._texts[request]
        kept = shared_length(text.tokens, tokens[: len(tokens) - scored])
        self._network.cache.cut(text.context, kept)
        text.tokens = list(tokens)
        return Reading(text.context, tokens[kept:], scored)
