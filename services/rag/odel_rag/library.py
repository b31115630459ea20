"""Collections of documents: adding, removing and searching."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from odel.errors import Conflict
from odel.serving.data_lock import lock_folder
from odel.serving.disk_reserve import DiskReserve
from odel.serving.jobs import JobContext
from odel.stored import RAG_DATABASE
from odel.wire.common import Page
from odel.wire.rag import (
    DocumentInfo,
    Opening,
    OpeningRequest,
    ReembedProgress,
    SearchRequest,
    Source,
    collection_erased,
)
from odel_rag.checking.checker import Checker
from odel_rag.database import Database
from odel_rag.documents import Document
from odel_rag.encoders import Encoders, Vectors
from odel_rag.erasures import Erasures
from odel_rag.keywords import Keywords
from odel_rag.purging import Purger
from odel_rag.schema import connect
from odel_rag.vector_index import VectorIndex, gpu_resources

_CHUNKS_PER_COMMIT = 128
_DOCUMENTS_PER_REEMBED = 64
_CANDIDATES_PER_METHOD = 50
_FEWEST_RERANKED = 10
# Reciprocal rank fusion's usual constant: it keeps one method's first place from outweighing agreement.
_FUSION_DAMPING = 60
# Part of the stored format: with another text, every model would look new.
_PROBE = "Which model turns these words into a vector?"


class Library:
    def __init__(
        self, folder: Path, encoders: Encoders, model: str, *, faiss_gpu: bool = False, checker: Checker | None = None
    ) -> None:
        self.encoders = encoders
        self.checker = checker or Checker(encoders)
        self._gpu = gpu_resources() if faiss_gpu else None
        self._folder_lock = lock_folder(folder, "rag")
        db = connect(folder / RAG_DATABASE)
        self._database = Database(db, model, encoders.embed([_PROBE])[0])
        self._keywords = Keywords(db)
        self._indexes: dict[str, VectorIndex] = {}
        # Held over the database and the indexes together, so they always agree, and never while a model runs.
        self._lock = threading.Lock()
        self._erasures = Erasures()
        self._reserve = DiskReserve(folder / RAG_DATABASE)
        self._purger = Purger(db, self._lock, self._reserve)
        # For what a crash, or a release that did not purge, left behind.
        with self._lock:
            self._purger.purge()

    def add(
        self, collection: str, documents: Iterable[Document], job: JobContext[None], asked_at: int | None = None
    ) -> set[str]:
        """Returns the ids of those that were erased after `asked_at`, and so are not there.

        No text is embedded twice for one document, so sending a batch that was cut off resumes it.
        """
        asked_at, ids = asked_at or time.time_ns(), list[str]()

        def is_wanted(document: Document) -> bool:
            return not self._erasures.since(asked_at, collection, document.info.id)

        def is_new(document: Document) -> bool:
            self.raise_if_unwanted(collection, job, asked_at)
            ids.append(document.info.id)
            with self._lock:
                return is_wanted(document) and not self._database.holds(collection, document)

        for group in _commit_groups(filter(is_new, documents)):
            self._embed_and_put(collection, group, job, is_wanted)
        self.raise_if_unwanted(collection, job, asked_at)
        with self._lock:
            return {id_ for id_ in ids if self._erasures.since(asked_at, collection, id_)}

    def raise_if_unwanted(self, collection: str, job: JobContext[None], asked_at: int) -> None:
        job.raise_if_cancelled()
        if self._erasures.since(asked_at, collection):
            raise collection_erased()

    def reembed(self, job: JobContext[None], collections: Collection[str] | None = None) -> ReembedProgress:
        """Some of the documents that another model embedded. One collection is finished before the next is begun."""

        def is_wanted(collection: str, document: Document) -> bool:
            # One that was erased or replaced meanwhile must not come back.
            return self._database.is_outdated(collection, document.info.id)

        with self._lock:
            outdated = self._database.outdated(collections)
            batch = [(name, self._database.document(name, id_)) for name, id_ in outdated[:_DOCUMENTS_PER_REEMBED]]
        for collection, pairs in groupby(batch, key=lambda pair: pair[0]):
            for group in _commit_groups(document for _, document in pairs):
                self._embed_and_put(collection, group, job, partial(is_wanted, collection))
        return ReembedProgress(reembedded=len(batch), remaining=self.count_outdated(collections))

    def count_outdated(self, collections: Collection[str] | None = None) -> int:
        with self._lock:
            return len(self._database.outdated(collections))

    def ids_by_collection(self, prefix: str) -> dict[str, list[str]]:
        with self._lock:
            return self._database.ids_by_collection(prefix)

    def documents(self, collection: str, limit: int, cursor: str | None) -> Page[DocumentInfo]:
        with self._lock:
            found = self._database.documents(collection, cursor or "", limit + 1)
        return Page.cut(found, limit, lambda document: document.id)

    def named_in(self, collection: str, query: str) -> list[DocumentInfo]:
        with self._lock:
            return [self._database.info(collection, name) for name in self._keywords.named_in(collection, query)]

    def opening(self, collection: str, request: OpeningRequest) -> Opening:
        with self._lock:
            info = self._database.info(collection, request.document_id)
            keys = self._database.chunk_keys(collection, request.document_id, {})[: request.limit]
            return Opening(document=info, passages=self._database.sources(keys))

    def remove_document(self, collection: str, document_id: str, asked_at: int | None = None) -> None:
        with self._lock:
            self._erasures.note(collection, document_id, asked_at or time.time_ns())
            keys = self._reserve.spend_on(lambda: self._database.delete_document(collection, document_id))
            if collection in self._indexes:
                self._indexes[collection].remove(keys)
            self._purger.purge()

    def remove_collection(self, collection: str, asked_at: int | None = None) -> None:
        with self._lock:
            self._erasures.note(collection, None, asked_at or time.time_ns())
            self._reserve.spend_on(lambda: self._database.delete_collection(collection))
            self._indexes.pop(collection, None)
            self._purger.purge()

    def search(self, collection: str, request: SearchRequest) -> list[Source]:
        found = self.candidates(collection, request)
        scores = self.encoders.rerank(request.query, [source.text for source in found]) if found else []
        best = sorted(zip(scores, found, strict=True), key=lambda scored: -scored[0])[: request.limit]
        return [
            source.model_copy(update={"number": number, "score": score})
            for number, (score, source) in enumerate(best, start=1)
        ]

    def candidates(self, collection: str, request: SearchRequest, *, keywords: bool = True) -> list[Source]:
        """What the reranker is given."""
        query_vector = self.encoders.embed([request.query])
        with self._lock:
            narrowed = request.where or request.document_id
            among = self._database.chunk_keys(collection, request.document_id, request.where) if narrowed else None
            rankings = [self._index(collection).nearest(query_vector, _CANDIDATES_PER_METHOD, among)]
            if keywords:
                rankings.append(self._keywords.matches(collection, request.query, _CANDIDATES_PER_METHOD, among))
            return self._database.sources(fuse(*rankings)[: max(request.limit, _FEWEST_RERANKED)])

    def _embed_and_put(
        self, collection: str, group: list[Document], job: JobContext[None], is_wanted: Callable[[Document], bool]
    ) -> None:
        """`is_wanted` is asked under the lock before each write, so nothing is written once an erasure has answered."""
        known: dict[str, Vectors] = {}
        with self._lock:
            group = list(filter(is_wanted, group))
            for document in group:
                known |= self._database.known_vectors(collection, document.info.id)
        missing = [text for text in dict.fromkeys(_texts(group)) if text not in known]
        for start in range(0, len(missing), _CHUNKS_PER_COMMIT):
            job.raise_if_cancelled()
            batch = missing[start : start + _CHUNKS_PER_COMMIT]
            fresh = dict(zip(batch, self.encoders.embed(batch), strict=True))
            known |= fresh
            # Only a document that is alone in its group takes several rounds.
            if len(missing) > _CHUNKS_PER_COMMIT:
                with self._lock:
                    if not is_wanted(group[0]):
                        return
                    self._database.keep_unfinished(collection, group[0].info.id, fresh)
        job.raise_if_cancelled()
        with self._lock:
            if group := list(filter(is_wanted, group)):
                self._put(collection, group, np.stack([known[text] for text in _texts(group)]))
                self._reserve.refill()

    def _put(self, collection: str, documents: list[Document], vectors: Vectors) -> None:
        replaced, added = self._database.put(collection, documents, vectors)
        if collection in self._indexes:
            self._indexes[collection].remove(replaced)
            self._indexes[collection].add(added, vectors)

    def _index(self, collection: str) -> VectorIndex:
        """Built from the database on first use, so there is no index file to lose or to go stale."""
        if collection not in self._indexes:
            # Vectors of two models cannot be compared, and a search across them would return noise in silence.
            if other := self._database.other_embedder(collection):
                message = f"These documents were embedded by another model ({other}). Run `odel docs reembed`."
                raise Conflict(message, code="embedding_model_changed")
            index = VectorIndex(self.encoders.dimensions, self._gpu)
            for keys, vectors in self._database.vectors(collection):
                index.add(keys, vectors)
            self._indexes[collection] = index
        return self._indexes[collection]


def _texts(documents: list[Document]) -> list[str]:
    return [chunk.text for document in documents for chunk in document.chunks]


def _commit_groups(documents: Iterable[Document]) -> Iterable[list[Document]]:
    """Small documents share a commit, since each commit waits for the disk."""
    group: list[Document] = []
    for document in documents:
        if group and sum(len(member.chunks) for member in [*group, document]) > _CHUNKS_PER_COMMIT:
            yield group
            group = []
        group.append(document)
    if group:
        yield group


def fuse(*rankings: list[int]) -> list[int]:
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, key in enumerate(ranking, start=1):
            scores[key] += 1 / (_FUSION_DAMPING + place)
    return sorted(scores, key=lambda key: -scores[key])
