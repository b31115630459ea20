"""A file comes into memory only for work that cannot do without, such as decoding a picture."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import BinaryIO
from weakref import WeakValueDictionary

_LARGE = 32 * 2**20
_locks: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def in_memory(file: BinaryIO) -> AsyncIterator[bytes]:
    """All of its bytes. Large files take turns."""
    is_large = file.seek(0, io.SEEK_END) > _LARGE
    file.seek(0)
    async with _locks.setdefault(asyncio.get_running_loop(), asyncio.Lock()) if is_large else nullcontext():
        yield await asyncio.to_thread(file.read)
