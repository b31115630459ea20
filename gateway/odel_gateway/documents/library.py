"""Named collections, which exist from their first document."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import BinaryIO
from weakref import WeakValueDictionary

from odel.errors import ClientError, InvalidInput, NotFound, OdelError, require_ready
from odel.media_files import identify_file
from odel.wire.common import Notice
from odel.wire.rag import DocumentFiles, IngestResult, TextDocument, TextDocuments, collection_erased, file_fingerprint
from odel_gateway.core.collection import Collection
from odel_gateway.store.collections import Collections
from odel_gateway.upstream.media import Stt
from odel_gateway.upstream.rag import Rag, moment


@dataclass(eq=False)
class _Ingest:
    collection: Collection
    ids: set[str]
    asked_at: int
    work: asyncio.Task[IngestResult] = field(init=False)


class Library:
    def __init__(self, collections: Collections, rag: Rag, stt: Stt) -> None:
        self._collections = collections
        self._rag = rag
        self._stt = stt
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._ingests: set[_Ingest] = set()

    async def add(self, owner: str, name: str, documents: TextDocuments | DocumentFiles) -> IngestResult:
        require_ready("rag", await self._rag.upstream.health())
        async with self._lock(owner, name):
            # The name is stored first, so that whatever rag keeps of an interrupted batch can be reached.
            ingest = _Ingest(await self._collections.ensure(owner, name=name), _ids_of(documents), moment())
            ingest.work = asyncio.create_task(self._add(ingest, documents))
            self._ingests.add(ingest)
        try:
            await asyncio.wait([ingest.work])
        finally:
            self._ingests.discard(ingest)
            ingest.work.cancel()
            await asyncio.wait([ingest.work])
        if ingest.work.cancelled():
            raise collection_erased()
        if not (result := ingest.work.result()).documents:
            await self._delete_if_unused(owner, name, ingest.collection)
        return result

    async def delete(self, owner: str, name: str) -> None:
        """What is being added to it stops."""
        async with self._lock(owner, name):
            collection = await self._collections.get(owner, name)
            await self._rag.remove_collection(collection)
            for ingest in self._ingests_into(collection):
                ingest.work.cancel()
            await self._collections.delete(collection)

    async def delete_document(self, owner: str, name: str, document_id: str) -> None:
        """One that is still being added counts as being there."""
        collection = await self._collections.get(owner, name)
        is_coming = any(document_id in ingest.ids for ingest in self._ingests_into(collection))
        try:
            await self._rag.remove_document(collection, document_id)
        except NotFound:
            if not is_coming:
                raise

    async def _add(self, ingest: _Ingest, batch: TextDocuments | DocumentFiles) -> IngestResult:
        """Recordings go in as their transcripts, each as soon as it is made."""
        if isinstance(batch, TextDocuments):
            return await self._rag.add(ingest.collection, batch, ingest.asked_at)
        result, documents = IngestResult(), []
        for name, file in batch.files:
            if not await asyncio.to_thread(_is_recording, file, name):
                documents.append((name, file))
                continue
            try:
                if any(document.id == name for document in result.documents):
                    raise InvalidInput("Two files have this name, and the first was kept.", code="duplicate_id")
                transcript, notices = await self._transcript_of(file, name, batch)
            except OdelError as error:
                result.refuse(name, InvalidInput(f"{name} was not added. {error.message}", code=error.code))
            else:
                result.notices += [Notice(code=each.code, message=f"{name}: {each.message}") for each in notices]
                result.take_in(await self._add(ingest, TextDocuments(documents=[transcript])))
        if documents:
            result.take_in(await self._rag.add(ingest.collection, replace(batch, files=documents), ingest.asked_at))
        return result.concluded()

    async def _transcript_of(
        self, file: BinaryIO, name: str, batch: DocumentFiles
    ) -> tuple[TextDocument, list[Notice]]:
        fingerprint = await asyncio.to_thread(file_fingerprint, file, batch.metadata, batch.text_field)
        heard = await self._stt.transcribe(file, name)
        if not heard.text:
            raise InvalidInput("There is no speech in it.", code="no_speech")
        return TextDocument(id=name, text=heard.text, metadata=batch.metadata, fingerprint=fingerprint), heard.notices

    async def _delete_if_unused(self, owner: str, name: str, collection: Collection) -> None:
        async with self._lock(owner, name):
            with suppress(OdelError):
                if not (self._ingests_into(collection) or (await self._rag.documents(collection, limit=1)).data):
                    await self._rag.remove_collection(collection)
                    await self._collections.delete(collection)

    def _ingests_into(self, collection: Collection) -> list[_Ingest]:
        return [ingest for ingest in self._ingests if ingest.collection == collection]

    def _lock(self, owner: str, name: str) -> asyncio.Lock:
        """Without it, an ingest could begin on a collection that is about to lose its name."""
        return self._locks.setdefault((owner, name), asyncio.Lock())


def _ids_of(batch: TextDocuments | DocumentFiles) -> set[str]:
    if isinstance(batch, TextDocuments):
        return {document.id_or_hash for document in batch.documents}
    return {name for name, _ in batch.files}


def _is_recording(file: BinaryIO, name: str) -> bool:
    # rag says what is wrong with a file that cannot be identified.
    with suppress(ClientError):
        return identify_file(file, name).kind == "audio"
    return False
