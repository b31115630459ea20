"""What a turn may read of what is stored, and what it leaves there."""

from dataclasses import dataclass, field
from typing import BinaryIO, Protocol

from odel.media import MediaType
from odel.wire.files import FileInfo
from odel.wire.gateway import Fact
from odel.wire.llm import Usage
from odel_gateway.core.collection import Collection
from odel_gateway.core.history import Exchange, Summary, Trace


class Workspace(Protocol):
    """The stored things that belong to the turn's conversation."""

    transcript_tokens: int | None
    """Where no document can be stored, the room in the prompt for a message's long recordings. Otherwise None."""

    async def history(self) -> list[Exchange]: ...

    async def save_summary(self, turn_id: str, summary: Summary) -> None:
        """Does nothing if the turn has been removed meanwhile."""
        ...

    async def read_file(self, file_id: str) -> bytes: ...

    async def open_file(self, file_id: str) -> BinaryIO: ...

    async def save_file(self, name: str, media_type: MediaType, data: bytes) -> FileInfo: ...

    async def own_collection(self) -> Collection:
        """Where documents attached to this conversation go."""
        ...

    async def searchable_collections(self) -> list[Collection]: ...

    async def facts(self) -> list[Fact]:
        """What is remembered of the owner, oldest first."""
        ...

    async def remember(self, text: str) -> None: ...

    async def forget(self, fact_id: str) -> None: ...


@dataclass
class TurnRecord:
    """What is stored of a turn besides its events."""

    words: str = ""
    prompt: str | None = None
    trace: Trace = field(default_factory=Trace)
    usage: Usage = field(default_factory=Usage)
    unused_sources: set[int] = field(default_factory=set)
    """The numbers of the passages that the model was given and the reply did not use."""
