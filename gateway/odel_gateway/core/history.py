"""What the agent knows of a conversation's earlier turns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from odel.wire.rag import Source
from odel_gateway.core.calls import Step

SPOKEN_MESSAGE_CHARACTERS = 4000
"""Some four minutes of speech. More is a meeting or a lecture, and not a message."""


class Picture(BaseModel, frozen=True):
    file_id: str
    description: str
    """What vision saw in it, or the prompt that it was drawn from. Empty if the model saw the pixels."""
    drawn: bool


class Trace(BaseModel):
    """What a turn leaves for follow-ups to refer to."""

    pictures: list[Picture] = []
    steps: list[Step] = []
    links: list[str] = []
    """Those that a search of the web gave, which may then be read."""


class Summary(BaseModel, frozen=True):
    """What is left of a turn once its text no longer fits the prompt."""

    facts: list[str]
    """What the user told of themselves and their affairs. These are given up last."""
    gist: str


@dataclass(frozen=True)
class Exchange:
    words: str
    """What the user typed or said."""
    prompt: str
    """The same, with everything that was added for the model."""
    reply: str
    turn_id: str = ""
    trace: Trace = field(default_factory=Trace)
    summary: Summary | None = None
    sources: Sequence[Source] = ()
    sizes: dict[Hashable, tuple[int, int]] = field(default_factory=dict, compare=False)
    """The tokens of its request and its reply, by the model that they were counted for."""


def pictures_in(history: Sequence[Exchange]) -> list[Picture]:
    return [picture for exchange in history for picture in exchange.trace.pictures]
