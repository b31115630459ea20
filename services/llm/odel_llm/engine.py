"""What the service asks of an engine: token ids in, token ids out."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class CallRules:
    """The model writes freely until it opens a call. From there on it is held to the grammar, and does not sample."""

    opener: int
    grammar: str | None
    """An XGrammar structural tag, as JSON. None forbids calls."""
    threshold: float | None = None
    """The reply starts with a call if that is at least this likely."""
    false_start: int | None = None
    """A first token whose odds count as the opener's, where there is a threshold and no schema."""


@dataclass(frozen=True)
class Generation:
    prompt: list[int]
    max_tokens: int
    stop_tokens: frozenset[int]
    temperature: float = 0.0
    top_p: float = 1.0
    repeat_penalty: float = 1.0
    seed: int = 0
    schema: str | None = None
    """A JSON Schema, as text, that `check_schema` has passed."""
    calls: CallRules | None = None
    fixed_tokens: int = 0
    """So many at the prompt's start hold nothing of a user's, and may be kept on disk."""
    message: str = ""
    """The user's last one, for a draft model that cannot read `prompt`."""

    @property
    def greedy(self) -> bool:
        # Dividing by a temperature this near to zero overflows.
        return self.temperature < 1e-3


class Engine(Protocol):
    @property
    def device(self) -> str: ...

    def generate(self, generation: Generation, cancelled: threading.Event) -> Generator[int, None, None]:
        """Yield tokens, a final stop token included, until the limit or `cancelled`. Closing it stops the work too.

        Called from several threads at once.
        """
        ...

    def close(self) -> None: ...
