import sqlite3
from pathlib import Path

from odel.stored import from_a_newer_odel

# Append only. A file's user_version counts the ones that it has had.
_MIGRATIONS = (
    """
    CREATE TABLE embedders (key INTEGER PRIMARY KEY, name TEXT NOT NULL, probe BLOB NOT NULL);
    CREATE TABLE documents (
        key INTEGER PRIMARY KEY,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        title TEXT NOT NULL,
        chunks INTEGER NOT NULL,
        metadata TEXT NOT NULL,
        overview TEXT NOT NULL,
        fingerprint TEXT,
        digest TEXT NOT NULL,
        embedder INTEGER NOT NULL REFERENCES embedders,
        UNIQUE (collection, id)
    );
    CREATE INDEX documents_by_embedder ON documents (embedder, collection);
    CREATE TABLE labels (
        label TEXT NOT NULL,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        PRIMARY KEY (label, document)
    ) WITHOUT ROWID;
    CREATE INDEX labels_by_document ON labels (document);
    CREATE TABLE chunks (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        position INTEGER NOT NULL,
        page INTEGER,
        place TEXT,
        text TEXT NOT NULL,
        vector BLOB NOT NULL
    );
    CREATE INDEX chunks_by_document ON chunks (document, position);
    CREATE TABLE unfinished_vectors (
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        embedder INTEGER NOT NULL REFERENCES embedders,
        text TEXT NOT NULL,
        vector BLOB NOT NULL
    );
    CREATE INDEX unfinished_by_document ON unfinished_vectors (collection, document_id);
    CREATE VIRTUAL TABLE keywords USING fts5 (text, content=chunks, content_rowid=key, tokenize='porter unicode61');
    CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
        INSERT INTO keywords (rowid, text) VALUES (new.key, new.text);
    END;
    CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
        INSERT INTO keywords (keywords, rowid, text) VALUES ('delete', old.key, old.text);
    END;
    CREATE VIRTUAL TABLE titles USING fts5 (title, content=documents, content_rowid=key);
    CREATE TRIGGER document_added AFTER INSERT ON documents BEGIN
        INSERT INTO titles (rowid, title) VALUES (new.key, new.title);
    END;
    CREATE TRIGGER document_removed AFTER DELETE ON documents BEGIN
        INSERT INTO titles (titles, rowid, title) VALUES ('delete', old.key, old.title);
    END;
    """,
)


def connect(file: Path) -> sqlite3.Connection:
    """rag's SQLite file, brought up to date."""
    db = sqlite3.connect(file, check_same_thread=False)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(_MIGRATIONS):
        raise from_a_newer_odel(file)
    for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
    return db
