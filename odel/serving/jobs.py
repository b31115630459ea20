"""Model work, off the event loop and behind a bounded queue.

A thread cannot be interrupted, so cancelling sets a flag that the work checks, and the job keeps its slot until then.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from starlette.requests import Request

from odel.errors import Busy, ClientError
from odel.memory import release_freed_memory
from odel.serving.disconnects import disconnected

Update = TypeVar("Update")
Result = TypeVar("Result")

# After so long with no job, freed memory goes back to the system. Sooner, the next job would only take it again.
_REST_S = 2.0


class JobCancelled(ClientError):
    status = 499
    code = "cancelled"


@dataclass(frozen=True)
class Waiting:
    position: int
    """1 is next in line, and 0 ends the wait."""


class JobContext(Generic[Update]):
    """The worker thread's side of a job."""

    def __init__(self, emit: Callable[[Update], object] = lambda _: None) -> None:
        self.cancelled = threading.Event()
        self.emit = emit

    def raise_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise JobCancelled("The client left before the work was done.")


class _Finished:
    pass


class Job(Generic[Update, Result]):
    """The event loop's side of a job."""

    _result: Result

    def __init__(self, work: Callable[[JobContext[Update]], Result]) -> None:
        self._work = work
        self._loop = asyncio.get_running_loop()
        self._updates: asyncio.Queue[Update | Waiting | _Finished] = asyncio.Queue()
        self._error: Exception | None = None
        self.context: JobContext[Update] = JobContext(lambda update: self._on_loop(self.post, update))
        self.finished = asyncio.Event()

    async def updates(self) -> AsyncIterator[Update | Waiting]:
        while not isinstance(update := await self._updates.get(), _Finished):
            yield update

    async def result(self) -> Result:
        await self.finished.wait()
        if self._error:
            raise self._error
        return self._result

    def post(self, update: Update | Waiting | _Finished) -> None:
        self._updates.put_nowait(update)

    def run(self, then: Callable[[], None]) -> None:
        try:
            self.context.raise_if_cancelled()
            self._result = self._work(self.context)
        except Exception as error:
            self._error = error
        self._on_loop(self._finish, then)

    def _finish(self, then: Callable[[], None]) -> None:
        then()
        self.post(_Finished())
        self.finished.set()

    def _on_loop(self, call: Callable[[Any], None], argument: object) -> None:
        try:
            self._loop.call_soon_threadsafe(call, argument)
        except RuntimeError:  # The server has stopped, and nobody is left to tell.
            self.context.cancelled.set()


class JobQueue:
    def __init__(self, name: str, *, slots: int = 1, max_waiting: int) -> None:
        self.name = name
        self.running = 0
        self._slots = slots
        self._max_waiting = max_waiting
        self._waiting: deque[Job[Any, Any]] = deque()
        self._watchers: set[asyncio.Task[None]] = set()
        self._threads = ThreadPoolExecutor(slots, thread_name_prefix=name)
        self._tidying: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def full(self) -> bool:
        return self.running >= self._slots and self.waiting >= self._max_waiting

    def submit(self, request: Request, work: Callable[[JobContext[Update]], Result]) -> Job[Update, Result]:
        """Queue work that lasts only as long as the client of `request`, whose body must have been read."""
        if self.full:
            raise Busy(f"The {self.name} queue is full, with {self.waiting} waiting. Try again shortly.")
        job = Job(work)
        self._waiting.append(job)
        if self.running < self._slots:
            self._advance()
        else:
            job.post(Waiting(self.waiting))
        watcher = asyncio.create_task(self._cancel_on_disconnect(request, job))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)
        return job

    async def run(self, request: Request, work: Callable[[JobContext[None]], Result]) -> Result:
        return await self.submit(request, work).result()

    async def _cancel_on_disconnect(self, request: Request, job: Job[Any, Any]) -> None:
        await disconnected(request)
        job.context.cancelled.set()
        if job in self._waiting:
            self._waiting.remove(job)
            job.run(then=self._advance)

    def _advance(self) -> None:
        if self._waiting and self.running < self._slots:
            self.running += 1
            self._threads.submit(self._waiting.popleft().run, self._release)
        for position, job in enumerate(self._waiting, start=1):
            job.post(Waiting(position))

    def _release(self) -> None:
        self.running -= 1
        if self._waiting:
            self._waiting[0].post(Waiting(0))
        self._advance()
        if self._tidying:
            self._tidying.cancel()
        self._tidying = asyncio.get_running_loop().call_later(_REST_S, self._tidy)

    def _tidy(self) -> None:
        if not self.running:
            self._threads.submit(release_freed_memory)
