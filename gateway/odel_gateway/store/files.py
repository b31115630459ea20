import asyncio
import io
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from odel.errors import NotFound
from odel.media import MediaType
from odel.wire.files import FileInfo
from odel_gateway.core.ids import new_id
from odel_gateway.store.database import Database, Kind, Repository, transaction
from odel_gateway.store.schema import FileRow, FileUseRow

Result = TypeVar("Result")


@dataclass(frozen=True)
class NewFile:
    name: str
    media_type: MediaType
    data: bytes | BinaryIO

    def opened(self) -> BinaryIO:
        file = io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data
        file.seek(0)
        return file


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

    async def open(self, file_id: str) -> BinaryIO:
        try:
            return await asyncio.to_thread(lambda: self.path(file_id).open("rb"))
        except FileNotFoundError:
            raise no_file(file_id) from None

    async def read(self, file_id: str) -> bytes:
        with await self.open(file_id) as file:
            return await asyncio.to_thread(file.read)

    async def add(self, owner: str, file: NewFile, conversation_key: str | None = None) -> FileInfo:
        def note_use(session: Session, added: list[FileInfo]) -> FileInfo:
            if conversation_key:
                session.add(FileUseRow(conversation=conversation_key, file=added[0].id))
            return added[0]

        # The end of a conversation's turn will wait for the disk.
        return await self.add_and(owner, [file], note_use, "lazy" if conversation_key else "durable")

    async def add_and(
        self, owner: str, files: Sequence[NewFile], work: Callable[[Session, list[FileInfo]], Result], kind: Kind
    ) -> Result:
        """Their rows and `work` are one transaction. The bytes reach the disk first, and hold up no other."""
        ids = [new_id("file") for _ in files]

        def insert(session: Session, rows: list[FileRow]) -> Result:
            session.add_all(rows)
            session.flush()
            return work(session, list(map(file_info, rows)))

        async def store() -> Result:
            try:
                rows = await asyncio.to_thread(self._write, owner, dict(zip(ids, files, strict=True))) if files else []
                return await self.database.run(lambda session: insert(session, rows), kind)
            except Exception:
                await self.erase(ids)
                raise

        storing = asyncio.create_task(store())
        try:
            return await asyncio.shield(storing)
        finally:
            # A thread cannot be cancelled. Left to itself, it could write a file after its conversation was erased.
            await asyncio.wait([storing])

    @transaction
    def get(self, session: Session, owner: str, file_id: str) -> FileInfo:
        return file_info(_find(session, owner, file_id))

    async def erase(self, file_ids: Iterable[str]) -> None:
        """The bytes go only after the rows have, so no row is ever left pointing at nothing."""
        for file_id in file_ids:
            await asyncio.to_thread(self.path(file_id).unlink, missing_ok=True)

    async def erase_strays(self) -> None:
        """Bytes without a row, which a crash leaves. Only while no file is being added."""
        known = await self.database.run(lambda session: set(session.scalars(select(FileRow.id))))
        await self.erase(await asyncio.to_thread(lambda: {path.name for path in self._folder.glob("file_*")} - known))

    def _write(self, owner: str, files: dict[str, NewFile]) -> list[FileRow]:
        rows = []
        for file_id, file in files.items():
            with self.path(file_id).open("wb") as target:
                shutil.copyfileobj(file.opened(), target, 2**20)
                target.flush()
                os.fsync(target.fileno())
                kind, media_type, size = file.media_type.kind, file.media_type.name, target.tell()
            rows.append(FileRow(id=file_id, owner=owner, name=file.name, kind=kind, media_type=media_type, bytes=size))
        # A name is on the disk only once its folder is.
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return rows


def file_info(row: FileRow) -> FileInfo:
    fields = {name: getattr(row, name) for name in ("id", "name", "kind", "media_type", "bytes")}
    return FileInfo(url=f"/files/{row.id}", **fields)


def _find(session: Session, owner: str, file_id: str) -> FileRow:
    row = session.scalar(select(FileRow).filter_by(owner=owner, id=file_id))
    if row is None:
        raise no_file(file_id)
    return row


def no_file(file_id: str) -> NotFound:
    return NotFound(f"There is no file '{file_id[:80]}'. Upload it to /files, and use the id in the answer.")
