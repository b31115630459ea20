"""Where things are in the data folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from odel.errors import Unavailable

GATEWAY_FOLDER, RAG_FOLDER = "gateway", "rag"
GATEWAY_DATABASE, RAG_DATABASE = "gateway.sqlite", "rag.sqlite"
KEYS_FILE = "keys.json"
FILES_FOLDER = "files"


def from_a_newer_odel(name: object) -> Unavailable:
    return Unavailable(f"{name} was written by a newer Odel. Upgrade Odel.")


@contextmanager
def written_whole(target: Path) -> Iterator[IO[bytes]]:
    """A file for its owner's eyes only, which takes the target's place once it is on the disk, or else never."""
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
