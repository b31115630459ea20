import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, TypeVar

Item = TypeVar("Item")


async def merged(work: Callable[[Callable[[Item], None]], Coroutine[Any, Any, None]]) -> AsyncGenerator[Item, None]:
    """What `work` and its tasks emit, as it comes. Closing the generator cancels the work."""
    items: asyncio.Queue[Item | None] = asyncio.Queue()
    task = asyncio.create_task(work(items.put_nowait))
    task.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        await task
    finally:
        task.cancel()
        await asyncio.wait([task])
