"""The turns that are running now, one at most in each conversation."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from odel.errors import Conflict, DiskFull, Unavailable, explain
from odel.wire.events import Timings
from odel.wire.gateway import TurnInfo
from odel.wire.llm import Usage
from odel_gateway.core.workspace import TurnRecord
from odel_gateway.store.turns import Turns
from odel_gateway.turns.live_turn import LiveTurn
from odel_gateway.turns.log import EventLog

_INTERRUPTED = Unavailable("The gateway stopped during this turn. Retry it.", code="interrupted")
_STORE_AGAIN_S = 1


class Runner:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._by_id: dict[str, LiveTurn] = {}
        self._by_conversation: dict[tuple[str, str], LiveTurn] = {}
        self._claimed: dict[tuple[str, str], asyncio.Event] = {}
        self._storing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def exclusive(self, owner: str, conversation_id: str) -> AsyncIterator[None]:
        """Hold an idle conversation while changing it."""
        key = (owner, conversation_id)
        running = self._by_conversation.get(key)
        if key in self._claimed or (running and not running.log.done):
            remedy = f"Wait for it, or POST /turns/{running.log.start.turn_id}/cancel" if running else "Wait for it"
            raise Conflict(f"Conversation '{conversation_id}' is in a turn. {remedy}.", code="turn_in_progress")
        async with self._claim(key):
            if running:
                await running.ensure_stored()
                self._forget(owner, running)
            yield

    @asynccontextmanager
    async def seized(self, owner: str, conversation_id: str) -> AsyncIterator[None]:
        """As `exclusive`, for erasing: it stops a turn that runs or is just starting, and a full disk is no bar."""
        key = (owner, conversation_id)
        while released := self._claimed.get(key):
            await released.wait()
        async with self._claim(key):
            if running := self._by_conversation.get(key):
                await self.cancel(running.log.start.turn_id)
                await self._try_to_store(owner, running)
            yield

    def track(self, owner: str, turn: LiveTurn) -> None:
        start = turn.log.start
        self._by_id[start.turn_id] = self._by_conversation[owner, start.conversation_id] = turn
        turn.task.add_done_callback(lambda _: self._after_end(owner, turn))

    def has_unstored_end(self, turn_id: str) -> bool:
        return (running := self._by_id.get(turn_id)) is not None and running.log.done is not None and not running.stored

    def as_it_stands(self, turn: TurnInfo) -> TurnInfo:
        """A turn has ended for its clients even while the disk has no room to say so."""
        if self.has_unstored_end(turn.id) and (done := self._by_id[turn.id].log.done):
            return turn.model_copy(update={"status": done.status, "result": done})
        return turn

    def is_busy(self) -> bool:
        return any(not running.log.done for running in self._by_id.values())

    def when_ended(self, turn_id: str, call: Callable[[], object]) -> None:
        if running := self._by_id.get(turn_id):
            running.task.add_done_callback(lambda _: call())
        else:
            call()

    async def log(self, turn_id: str) -> EventLog:
        running = self._by_id.get(turn_id)
        return running.log if running else EventLog(await self._turns.events(turn_id))

    def running_in(self, owner: str, conversation_id: str) -> str | None:
        running = self._by_conversation.get((owner, conversation_id))
        return running.log.start.turn_id if running and not running.log.done else None

    def answer_approval(self, turn_id: str, call_id: str, *, approved: bool) -> None:
        running = self._by_id.get(turn_id)
        if not (running and running.approvals.answer(call_id, approved=approved)):
            message = f"No call '{call_id}' waits for approval: it has had its answer, or its time ran out."
            raise Conflict(message, code="not_waiting")

    async def cancel(self, turn_id: str) -> None:
        if running := self._by_id.get(turn_id):
            running.cancel()
            await asyncio.wait([running.task])

    async def stop(self) -> None:
        for running in self._by_id.values():
            running.cancel(_INTERRUPTED)
        await asyncio.gather(*(running.task for running in self._by_id.values()))
        for task in self._storing:
            task.cancel()

    async def close_interrupted(self) -> None:
        """End the turns that a crash left open, keeping the text that their clients had been sent."""
        for turn_id in await self._turns.unfinished():
            log = await self.log(turn_id)
            done = log.summary("failed", _INTERRUPTED.info(), Usage(), Timings())
            await self._turns.finish(len(log.events) + 1, done, TurnRecord())

    @asynccontextmanager
    async def _claim(self, key: tuple[str, str]) -> AsyncIterator[None]:
        self._claimed[key] = asyncio.Event()
        try:
            yield
        finally:
            self._claimed.pop(key).set()

    def _after_end(self, owner: str, turn: LiveTurn) -> None:
        async def store_once_there_is_room() -> None:
            while not turn.stored:
                await asyncio.sleep(_STORE_AGAIN_S)
                await self._try_to_store(owner, turn)

        self._forget(owner, turn)
        if turn.log.done and not turn.stored:
            self._storing.add(task := asyncio.create_task(store_once_there_is_room()))
            task.add_done_callback(self._storing.discard)

    async def _try_to_store(self, owner: str, turn: LiveTurn) -> None:
        try:
            await turn.ensure_stored()
        except Exception as error:
            if not isinstance(explain(error), DiskFull):
                raise
        self._forget(owner, turn)

    def _forget(self, owner: str, turn: LiveTurn) -> None:
        """A turn whose `done` is not stored yet is still served from memory."""
        if turn.stored and self._by_id.pop(turn.log.start.turn_id, None) is not None:
            del self._by_conversation[owner, turn.log.start.conversation_id]
