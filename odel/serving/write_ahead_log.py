"""SQLite's log keeps pages as they were, and so the text that has been erased from them."""

import sqlite3


def empty_log(db: sqlite3.Connection) -> bool:
    """False if another program, such as a backup, is reading it. Waiting for that would hold up every request."""
    (patience_ms,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute("PRAGMA busy_timeout = 0")
    try:
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        db.execute(f"PRAGMA busy_timeout = {patience_ms}")
    return not is_busy
