"""What the batcher asks of a runtime. A context stands for one text in the key-value cache, and counts its tokens."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

Context = TypeVar("Context", bound=Sized)


@dataclass(frozen=True)
class Reading:
    context: Any
    tokens: list[int]
    scored: int = 0
    """After how many of the last tokens the next one's scores are wanted."""


class Cache(Protocol[Context]):
    capacity: int

    def room_for(self, tokens: int) -> int:
        """How much of `capacity` a text of that length may come to need."""
        ...

    def new_context(self) -> Context: ...

    def known(self, tokens: list[int]) -> int:
        """How many of `tokens`, from the start, need not be read."""
        ...

    def resume(self, context: Context, tokens: list[int]) -> None:
        """Have `context` hold the longest known start of `tokens`."""

    def cut(self, context: Context, length: int) -> None:
        """Forget what follows `length`."""

    def release(self, context: Context) -> None:
        """Its text stays for later ones until the room is needed."""


class Network(Protocol):
    vocabulary_size: int
    cheap_tokens: int
    """How many a pass can hold before arithmetic, and not memory, sets its pace."""
    token_cost: float
    """The share that one more of those adds to the time of a pass."""
    tokens_as_large_as_weights: float
    """The length of a text whose keys and values take as long to read as the weights."""

    @property
    def cache(self) -> Cache[Any]: ...

    def read(self, readings: Sequence[Reading]) -> list[np.ndarray]:
        """Add the tokens to their contexts. For each reading, `scored` rows of logits, good until the next pass."""
        ...

    def forget(self) -> None:
        """Empty the cache."""

    def save(self, context: Any, length: int) -> None:
        """Keep the start of that text on disk, if the runtime can."""

    def restore(self, tokens: list[int]) -> None:
        """Put the start of that text into the cache, if it was saved. There must be room for it."""


def shared_length(first: list[int], second: list[int]) -> int:
    if first == second:
        return len(first)
    differences = (place for place, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(first), len(second)))
