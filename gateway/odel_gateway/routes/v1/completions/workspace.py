import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from odel.errors import InvalidInput
from odel.media import MediaType
from odel.wire.files import FileInfo
from odel.wire.gateway import Fact
from odel_gateway.core.collection import Collection
from odel_gateway.core.history import Exchange, Summary
from odel_gateway.store.facts import Facts


@dataclass
class PassingWorkspace:
    """A conversation that lasts for one request."""

    collections: Sequence[Collection]
    store: Facts
    owner: str
    transcript_tokens: int | None = 0
    exchanges: list[Exchange] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    async def history(self) -> list[Exchange]:
        return self.exchanges

    async def save_summary(self, turn_id: str, summary: Summary) -> None:
        """There is nowhere to keep one."""

    async def read_file(self, file_id: str) -> bytes:
        return self.files[file_id]

    async def open_file(self, file_id: str) -> BinaryIO:
        return io.BytesIO(self.files[file_id])

    async def save_file(self, name: str, media_type: MediaType, data: bytes) -> FileInfo:
        # Prompts hold the id, and the engine has them cached only if it is the same in the next request.
        file_id = f"file_{hashlib.sha256(data).hexdigest()[:16]}"
        self.files[file_id] = data
        return FileInfo(
            id=file_id, url="", name=name, kind=media_type.kind, media_type=media_type.name, bytes=len(data)
        )

    async def facts(self) -> list[Fact]:
        return await self.store.all(self.owner)

    async def remember(self, text: str) -> None:
        raise InvalidInput("This route stores nothing. Tell it on /chat.")

    async def forget(self, fact_id: str) -> None:
        raise InvalidInput("This route changes nothing that is stored. Ask on /chat.")

    async def own_collection(self) -> Collection:
        raise InvalidInput("This route stores nothing, so it takes no documents. Send it to /chat or to a collection.")

    async def searchable_collections(self) -> list[Collection]:
        return list(self.collections)
