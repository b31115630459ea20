import queue
from collections.abc import Sized

from odel.errors import OdelError
from odel_llm.engine import Generation
from odel_llm.sampling import Sampler


class Request:
    """A reply in the making. Its reader touches only `outbox` and `abandoned`."""

    def __init__(self, generation: Generation, sampler: Sampler) -> None:
        self.generation = generation
        self.sampler = sampler
        self.tokens = list(generation.prompt)
        self.context: Sized = ()
        self.outbox: queue.SimpleQueue[int | OdelError | None] = queue.SimpleQueue()
        """Tokens, and at the end None or what went wrong."""
        self.abandoned = False
        self.passes_waited = 0

    def write(self, token: int) -> None:
        self.tokens.append(token)
        self.outbox.put(token)

    @property
    def most_tokens(self) -> int:
        return len(self.generation.prompt) + self.generation.max_tokens

    @property
    def written(self) -> int:
        return len(self.tokens) - len(self.generation.prompt)

    @property
    def tokens_left(self) -> int:
        stopped = self.written and self.tokens[-1] in self.generation.stop_tokens
        return 0 if stopped else self.generation.max_tokens - self.written
