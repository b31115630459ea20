"""The work on a conversation's memory that is done between its turns, so that no turn waits for it."""

import asyncio
import logging
from collections.abc import Callable

from odel.serving.errors import report
from odel_gateway.agent.memory.window import Memory

logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._readings: dict[str, asyncio.Task[None]] = {}
        self._due: dict[str, tuple[Memory, Callable[[], bool]]] = {}

    def before_turn(self, conversation_key: str) -> None:
        """Reading ahead would slow the reply. The engine keeps what it has read so far."""
        if reading := self._readings.get(conversation_key):
            reading.cancel()

    def after_turn(self, conversation_key: str, memory: Memory, is_idle: Callable[[], bool]) -> None:
        self._due[conversation_key] = memory, is_idle
        if conversation_key not in self._tasks:
            self._tasks[conversation_key] = asyncio.create_task(self._tend(conversation_key))

    async def finished(self) -> None:
        # A turn's end reaches its followers just before it reaches `after_turn`.
        await asyncio.sleep(0)
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def stop(self) -> None:
        await asyncio.sleep(0)
        for task in self._tasks.values():
            task.cancel()
        await self.finished()

    async def stop_for(self, conversation_key: str) -> None:
        await asyncio.sleep(0)
        if task := self._tasks.get(conversation_key):
            task.cancel()
            await asyncio.wait([task])
            # One that is cancelled before its first step never reaches its own clean-up.
            if self._tasks.get(conversation_key) is task:
                del self._tasks[conversation_key], self._due[conversation_key]

    async def _tend(self, conversation_key: str) -> None:
        try:
            while due := self._due.pop(conversation_key, None):
                memory, is_idle = due
                await memory.summarise_ahead()
                if is_idle():
                    async with asyncio.TaskGroup() as tasks:
                        self._readings[conversation_key] = tasks.create_task(memory.warm_next())
        except Exception as error:
            logger.warning("Summarising is left to the turn that needs it: %s", report(error).code)
        finally:
            self._due.pop(conversation_key, None)
            self._readings.pop(conversation_key, None)
            del self._tasks[conversation_key]
