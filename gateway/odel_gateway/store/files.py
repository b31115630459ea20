import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import event, select
from sqlalchemy.orm import Session

from odel.errors import NotFound
from odel.media import MediaType
from odel.wire.files import FileInfo
from odel_gateway.core.ids import new_id
from odel_gateway.store.database import Database, Repository, transaction
from odel_gateway.store.schema import FileRow, FileUseRow


@dataclass(frozen=True)
class NewFile:
    name: str
    media_type: MediaType
    data: bytes


class Files(Repository):
    """Bytes are kept under the file's id, so a name never becomes a path."""

    def __init__(self, database: Database, folder: Path) -> None:
        super().__init__(database)
        folder.mkdir(exist_ok=True)
        self._folder = folder

    def path(self, file_id: str) -> Path:
        return self._folder / file_id

    async def existing_path(self, file_id: str) -> Path:
        if not await asyncio.to_thread((path := self.path(file_id)).exists):
            raise NotFound(f"The content of '{file_id}' is missing from the data folder. Restore it from a backup.")
        return path

    async def read(self, file_id: str) -> bytes:
        try:
            return await asyncio.to_thread(self.path(file_id).read_bytes)
        except FileNotFoundError:
            raise _no_file(file_id) from None

    @transaction
    def add(self, session: Session, owner: str, file: NewFile, conversation_key: str | None = None) -> FileInfo:
        info = self.insert(session, owner, file)
        if conversation_key:
            session.add(FileUseRow(conversation=conversation_key, file=info.id))
        return info

    @transaction
    def get(self, session: Session, owner: str, file_id: str) -> FileInfo:
        return file_info(_find(session, owner, file_id))

    async def delete(self, owner: str, file_id: str) -> None:
        await self.database.run(lambda session: session.delete(_find(session, owner, file_id)))
        await self.erase([file_id])

    async def erase(self, file_ids: Iterable[str]) -> None:
        """The bytes go only after the rows have, so no row is ever left pointing at nothing."""
        for file_id in file_ids:
            await asyncio.to_thread(self.path(file_id).unlink, missing_ok=True)

    def insert(self, session: Session, owner: str, file: NewFile) -> FileInfo:
        kind, media_type = file.media_type.kind, file.media_type.name
        row = FileRow(
            id=new_id("file"), owner=owner, name=file.name, kind=kind, media_type=media_type, bytes=len(file.data)
        )
        path = self.path(row.id)
        event.listen(session, "after_rollback", lambda _: path.unlink(missing_ok=True))
        session.add(row)
        session.flush()
        path.write_bytes(file.data)
        return file_info(row)


def file_info(row: FileRow) -> FileInfo:
    fields = {name: getattr(row, name) for name in ("id", "name", "kind", "media_type", "bytes")}
    return FileInfo(url=f"/files/{row.id}", **fields)


def _find(session: Session, owner: str, file_id: str) -> FileRow:
    row = session.scalar(select(FileRow).filter_by(owner=owner, id=file_id))
    if row is None:
        raise _no_file(file_id)
    return row


def _no_file(file_id: str) -> NotFound:
    return NotFound(f"There is no file '{file_id[:80]}'. Upload it to /files, and use the id in the answer.")
