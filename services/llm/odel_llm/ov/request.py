import queue

from odel.errors import OdelError
from odel_llm.engine import Generation
from odel_llm.ov.blocks import BLOCK_TOKENS, Context
from odel_llm.sampling import Sampler


class Request:
    """A reply in the making. Its reader touches only `outbox` and `abandoned`."""

    def __init__(self, generation: Generation, sampler: Sampler) -> None:
        self.generation = generation
        self.sampler = sampler
        self.tokens = list(generation.prompt)
        self.context, self.draft_context = Context(), Context()
        self.outbox: queue.SimpleQueue[int | OdelError | None] = queue.SimpleQueue()
        """Tokens, and at the end None or what went wrong."""
        self.abandoned = False

    @property
    def most_blocks(self) -> int:
        return (len(self.generation.prompt) + self.generation.max_tokens) // BLOCK_TOKENS + 1

    @property
    def written(self) -> int:
        return len(self.tokens) - len(self.generation.prompt)

    @property
    def tokens_left(self) -> int:
        stopped = self.written and self.tokens[-1] in self.generation.stop_tokens
        return 0 if stopped else self.generation.max_tokens - self.written
