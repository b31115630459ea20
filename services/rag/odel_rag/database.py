"""The stored documents, which are the truth: text, metadata, keywords and vectors change in one transaction."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from odel.errors import NotFound
from odel.wire.rag import DocumentInfo, Metadata, Source
from odel_rag.documents import Document
from odel_rag.encoders import Vectors
from odel_rag.parts import Passage

_CHUNKS = "chunks JOIN documents ON documents.key = chunks.document"
_INFO = ("id", "title", "chunks", "metadata", "overview", "fingerprint")
_ONE_DOCUMENT = "collection = ? AND id = ?"
_VECTOR_TYPE = "<f4"
# One model gives vectors this alike on any device and in any precision.
_SAME_MODEL_COSINE = 0.999


class Database:
    """Not for two threads at once."""

    def __init__(self, db: sqlite3.Connection, model: str, probe: Vectors) -> None:
        """A model is known by `probe`, its vector for a fixed text: a name can change hands, and a folder can move."""
        self._db = db
        known = ((key, _vector(blob)) for key, blob in db.execute("SELECT key, probe FROM embedders").fetchall())
        same = (key for key, other in known if len(other) == len(probe) and other @ probe > _SAME_MODEL_COSINE)
        with db:
            register = "INSERT INTO embedders VALUES (NULL, ?, ?)"
            self._embedder = next(same, None) or db.execute(register, [model, _blob(probe)]).lastrowid

    def holds(self, collection: str, document: Document) -> bool:
        query = f"SELECT 1 FROM documents WHERE {_ONE_DOCUMENT} AND digest = ? AND embedder = ?"
        values = [collection, document.info.id, document.digest, self._embedder]
        return self._db.execute(query, values).fetchone() is not None

    def known_vectors(self, collection: str, document_id: str) -> dict[str, Vectors]:
        """By text, from the document's last version and from an attempt that was cut off."""
        rows = self._db.execute(
            f"""
            SELECT text, vector FROM {_CHUNKS} WHERE {_ONE_DOCUMENT} AND embedder = ? UNION ALL
            SELECT text, vector FROM unfinished_vectors WHERE collection = ? AND document_id = ? AND embedder = ?
            """,
            [collection, document_id, self._embedder] * 2,
        )
        return {text: _vector(blob) for text, blob in rows}

    def keep_unfinished(self, collection: str, document_id: str, vectors: Mapping[str, Vectors]) -> None:
        rows = [(collection, document_id, self._embedder, text, _blob(vector)) for text, vector in vectors.items()]
        with self._db:
            self._db.executemany("INSERT INTO unfinished_vectors VALUES (?, ?, ?, ?, ?)", rows)

    def put(self, collection: str, documents: list[Document], vectors: Vectors) -> tuple[list[int], list[int]]:
        """The keys of the chunks replaced, and of those added, in the order of `vectors`."""
        replaced: list[int] = []
        added: list[int] = []
        blobs = map(_blob, vectors)
        with self._db:
            for document in documents:
                replaced += self._delete(collection, document.info.id)
                info = dict(document.info) | {"metadata": json.dumps(document.info.metadata)}
                key = self._db.execute(
                    "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [collection, *(info[column] for column in _INFO), document.digest, self._embedder],
                ).lastrowid
                labels = [(label, key) for label in _labels(document.info.metadata)]
                self._db.executemany("INSERT INTO labels VALUES (?, ?)", labels)
                for position, chunk in enumerate(document.chunks):
                    values = [key, position, chunk.page, chunk.place, chunk.text, next(blobs)]
                    added += self._db.execute(
                        "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING key", values
                    ).fetchone()
        return replaced, added

    def delete_document(self, collection: str, document_id: str) -> list[int]:
        """The keys of its chunks, of which an unfinished document has none."""
        changes_before = self._db.total_changes
        with self._db:
            keys = self._delete(collection, document_id)
        if self._db.total_changes == changes_before:
            raise _no_document(document_id)
        return keys

    def delete_collection(self, collection: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM documents WHERE collection = ?", [collection])
            self._db.execute("DELETE FROM unfinished_vectors WHERE collection = ?", [collection])

    def documents(self, collection: str, after: str, limit: int) -> list[DocumentInfo]:
        query = f"SELECT {', '.join(_INFO)} FROM documents WHERE collection = ? AND id > ? ORDER BY id LIMIT ?"
        return [_info(row) for row in self._db.execute(query, [collection, after, limit])]

    def info(self, collection: str, document_id: str) -> DocumentInfo:
        query = f"SELECT {', '.join(_INFO)} FROM documents WHERE {_ONE_DOCUMENT}"
        if not (row := self._db.execute(query, [collection, document_id]).fetchone()):
            raise _no_document(document_id)
        return _info(row)

    def document(self, collection: str, document_id: str) -> Document:
        query = f"SELECT text, page, place FROM {_CHUNKS} WHERE {_ONE_DOCUMENT} ORDER BY position"
        chunks = [Passage(*row) for row in self._db.execute(query, [collection, document_id])]
        return Document(self.info(collection, document_id), chunks)

    def outdated(self, among: Collection[str] | None) -> list[tuple[str, str]]:
        """The collection and id of each document that another model embedded."""
        query = "SELECT collection, id FROM documents WHERE embedder < ?1 OR embedder > ?1"
        return sorted(row for row in self._db.execute(query, [self._embedder]) if among is None or row[0] in among)

    def is_outdated(self, collection: str, document_id: str) -> bool:
        query = f"SELECT 1 FROM documents WHERE {_ONE_DOCUMENT} AND embedder != ?"
        return self._db.execute(query, [collection, document_id, self._embedder]).fetchone() is not None

    def ids_by_collection(self, prefix: str) -> dict[str, list[str]]:
        """Of unfinished documents too."""
        query = """
            SELECT collection, json_group_array(id) FROM (
                SELECT collection, id FROM documents UNION SELECT collection, document_id FROM unfinished_vectors
            ) WHERE instr(id, ?) = 1 GROUP BY collection
        """
        return {collection: json.loads(ids) for collection, ids in self._db.execute(query, [prefix])}

    def other_embedder(self, collection: str) -> str | None:
        query = """
            SELECT name FROM embedders WHERE key != ?
            AND EXISTS (SELECT 1 FROM documents WHERE embedder = embedders.key AND collection = ?)
        """
        return next((name for (name,) in self._db.execute(query, [self._embedder, collection]).fetchall()), None)

    def vectors(self, collection: str) -> Iterator[tuple[list[int], Vectors]]:
        cursor = self._db.execute(f"SELECT chunks.key, vector FROM {_CHUNKS} WHERE collection = ?", [collection])
        while rows := cursor.fetchmany(4096):
            yield [key for key, _ in rows], np.stack([_vector(blob) for _, blob in rows])

    def chunk_keys(self, collection: str, document_id: str | None, where: Metadata) -> list[int]:
        conditions, values = ["collection = ?"], [collection]
        if document_id is not None:
            conditions, values = [_ONE_DOCUMENT], [collection, document_id]
        if where:
            conditions.append(
                "documents.key IN (SELECT document FROM labels WHERE label IN (SELECT value FROM json_each(?))"
                f" GROUP BY document HAVING count(*) = {len(where)})"
            )
            values.append(json.dumps(_labels(where)))
        query = f"SELECT chunks.key FROM {_CHUNKS} WHERE {' AND '.join(conditions)}"
        return sorted(key for (key,) in self._db.execute(query, values))

    def sources(self, keys: list[int]) -> list[Source]:
        """Numbered in the order of `keys`, and not yet scored."""
        fields = ("collection", "document_id", "title", "page", "place", "text", "chunk")
        query = f"SELECT collection, id, title, page, place, text, position FROM {_CHUNKS} WHERE chunks.key = ?"
        return [
            Source(number=number, score=1, **dict(zip(fields, self._db.execute(query, [key]).fetchone(), strict=True)))
            for number, key in enumerate(keys, start=1)
        ]

    def _delete(self, collection: str, document_id: str) -> list[int]:
        keys, which = self.chunk_keys(collection, document_id, {}), [collection, document_id]
        self._db.execute(f"DELETE FROM documents WHERE {_ONE_DOCUMENT}", which)
        self._db.execute("DELETE FROM unfinished_vectors WHERE collection = ? AND document_id = ?", which)
        return keys


def _no_document(document_id: str) -> NotFound:
    return NotFound(f"The collection has no document '{document_id}'. List its documents to see their ids.")


def _labels(metadata: Metadata) -> list[str]:
    """One text for each key with its value, the same for equal values, so that an index can find them."""
    return [
        json.dumps([key, int(value) if isinstance(value, float) and value.is_integer() else value], sort_keys=True)
        for key, value in metadata.items()
    ]


def _info(row: tuple[Any, ...]) -> DocumentInfo:
    fields = dict(zip(_INFO, row, strict=True))
    return DocumentInfo(**fields | {"metadata": json.loads(fields["metadata"])})


def _blob(vector: Vectors) -> bytes:
    return vector.astype(_VECTOR_TYPE).tobytes()


def _vector(blob: bytes) -> Vectors:
    return np.frombuffer(blob, _VECTOR_TYPE)
