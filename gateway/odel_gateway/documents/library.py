"""Named collections, which exist from their first document."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO
from weakref import WeakValueDictionary

from odel import media
from odel.errors import ClientError, InvalidInput, OdelError, require_ready
from odel.wire.common import Notice
from odel.wire.rag import DocumentFiles, IngestResult, TextDocument, TextDocuments, file_fingerprint
from odel_gateway.core.collection import Collection
from odel_gateway.store.collections import Collections
from odel_gateway.upstream.media import Stt
from odel_gateway.upstream.rag import Rag


class Library:
    def __init__(self, collections: Collections, rag: Rag, stt: Stt) -> None:
        self._collections = collections
        self._rag = rag
        self._stt = stt
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def add(self, owner: str, name: str, documents: TextDocuments | DocumentFiles) -> IngestResult:
        require_ready("rag", await self._rag.upstream.health())
        async with self._lock(owner, name):
            # The name is stored first, so that whatever rag keeps of an interrupted batch can be reached.
            collection = await self._collections.ensure(owner, name=name)
            if isinstance(documents, TextDocuments):
                result = await self._rag.add(collection, documents)
            else:
                result = await self._add_files(collection, documents)
            with suppress(OdelError):
                if not result.documents and not (await self._rag.documents(collection, limit=1)).data:
                    await self._collections.delete(collection)
            return result

    async def delete(self, owner: str, name: str) -> None:
        async with self._lock(owner, name):
            collection = await self._collections.get(owner, name)
            await self._rag.remove_collection(collection)
            await self._collections.delete(collection)

    async def _add_files(self, collection: Collection, batch: DocumentFiles) -> IngestResult:
        """Recordings go in as their transcripts, each as soon as it is made."""
        result, documents = IngestResult(), []
        for name, file in batch.files:
            recording = await asyncio.to_thread(_recording_in, file, name)
            if recording is None:
                documents.append((name, file))
                continue
            try:
                if any(document.id == name for document in result.documents):
                    raise InvalidInput("Two files have this name, and the first was kept.", code="duplicate_id")
                heard = await self._stt.transcribe(recording, name)
                if not heard.text:
                    raise InvalidInput("There is no speech in it.", code="no_speech")
                fingerprint = file_fingerprint(recording, batch.metadata, batch.text_field)
                transcript = TextDocument(id=name, text=heard.text, metadata=batch.metadata, fingerprint=fingerprint)
            except OdelError as error:
                result.refuse(name, InvalidInput(f"{name} was not added. {error.message}", code=error.code))
            else:
                result.notices += [Notice(code=each.code, message=f"{name}: {each.message}") for each in heard.notices]
                result.take_in(await self._rag.add(collection, TextDocuments(documents=[transcript])))
        if documents:
            result.take_in(await self._rag.add(collection, replace(batch, files=documents)))
        return result.concluded()

    def _lock(self, owner: str, name: str) -> asyncio.Lock:
        """Without it, an ingest could go on writing to a collection whose name had just been deleted."""
        return self._locks.setdefault((owner, name), asyncio.Lock())


def _recording_in(file: BinaryIO, name: str) -> bytes | None:
    data = file.read()
    file.seek(0)
    # rag says what is wrong with a file that cannot be identified.
    with suppress(ClientError):
        if media.identify(data, name).kind == "audio":
            return data
    return None
