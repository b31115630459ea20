"""A file comes into memory only for work that cannot do without."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import BinaryIO
from weakref import WeakValueDictionary

_LARGE = 32 * 2**20
_turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def in_memory(file: BinaryIO, kind: str) -> AsyncIterator[bytes]:
    """All of its bytes. Large files of one kind take turns."""
    is_large = file.seek(0, io.SEEK_END) > _LARGE
    file.seek(0)
    async with _turns.setdefault((asyncio.get_running_loop(), kind), asyncio.Lock()) if is_large else nullcontext():
        yield await asyncio.to_thread(file.read)
