"""How much of a prompt an agent may fill."""

from pydantic import Field

from odel.errors import TooLarge
from odel.wire.common import StrictModel
from odel.wire.llm import TokenCounts

# What a chat template adds around one message, with room to spare.
TEMPLATE_TOKENS = 8


class MemoryLimits(StrictModel):
    tokens: int | None = Field(None, ge=256)
    """For the whole prompt but the list of tools. None: what the model can read, less room for a reply."""
    messages: int | None = Field(None, ge=0)
    """How many earlier messages are kept whole at most. With 0, nothing is remembered."""
    summarise: bool = True

    def budget(self, counted: TokenCounts) -> int:
        readable = counted.context_length - min(1024, counted.context_length // 4) - counted.tool_tokens
        if counted.tool_tokens and readable < 256:
            raise TooLarge(
                f"The tools take {counted.tool_tokens:,} of the {counted.context_length:,} tokens that the model "
                "reads. Offer fewer, or raise its context length.",
                param="tools",
            )
        return min(readable, self.tokens or readable)


def room_left(budget: int, system_size: int, message_size: int) -> int:
    limit = budget - 3 * TEMPLATE_TOKENS
    if system_size + message_size > limit:
        raise TooLarge(
            f"The message takes {system_size + message_size:,} tokens with the system message, and the agent has room "
            f"for {limit:,}. Shorten it, or attach the long part as a file.",
            param="message",
        )
    return limit - system_size - message_size
