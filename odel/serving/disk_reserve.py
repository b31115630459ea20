"""Room that is kept beside a database, since on a full disk even deleting has to write to the log first."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from odel.errors import DiskFull, explain

Result = TypeVar("Result")

_MB = 2**20
_MOST_MB = 64


class DiskReserve:
    """A file without a name, so that it goes with the process and is in no backup. Not for two threads at once."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._file = tempfile.TemporaryFile(dir=database.parent, buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._largest = 0
        self.refill()

    def refill(self) -> None:
        """To the size of the database, which is the most that erasing can write.

        It grows only into half of the free room. What it gave up it takes back whole, or each use would halve it.
        """
        with suppress(OSError):
            held, wanted = self._file.tell(), min(self._database.stat().st_size // _MB + 1, _MOST_MB) * _MB
            if held < wanted:
                room = shutil.disk_usage(self._database.parent).free + held
                affordable = max(room // 2, min(room, self._largest))
                # Zeros would take no room on a file system that compresses.
                self._file.write(os.urandom(max(0, min(wanted, affordable) - held)))
                self._largest = max(self._largest, self._file.tell())

    def spend_on(self, transaction: Callable[[], Result]) -> Result:
        """Runs it a second time, in the room that was kept, if the disk is full."""
        try:
            return transaction()
        except Exception as error:
            if not isinstance(explain(error), DiskFull):
                raise
        self._file.truncate(self._file.seek(0))
        return transaction()
