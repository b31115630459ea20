"""Named agents' own turns: when they run, and following them.

Each agent runs one turn at a time for each owner, on whatever its inputs hold at that moment, so nothing queues up.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from contextvars import Context
from datetime import UTC, datetime

from odel.errors import Conflict, NotFound
from odel.media import MediaType
from odel.request_ids import begin_request
from odel.serving.draining import Drain
from odel.serving.errors import report
from odel.wire.events import DoneEvent, Event
from odel.wire.gateway import ChatRequest
from odel_gateway.agent.definition import Trigger
from odel_gateway.roster import Roster
from odel_gateway.roster.member import Member, Value
from odel_gateway.store import Store
from odel_gateway.store.files import NewFile
from odel_gateway.store.schema import now
from odel_gateway.turns.runner import Runner
from odel_gateway.turns.starter import Starter
from odel_gateway.upstream import Services

logger = logging.getLogger(__name__)

_POLL_S = 0.5
_LONG_AGO = datetime.fromtimestamp(0, UTC)


class Triggers:
    def __init__(
        self, roster: Roster, store: Store, services: Services, runner: Runner, starter: Starter, drain: Drain
    ) -> None:
        self._roster = roster
        self._store = store
        self._services = services
        self._runner = runner
        self._starter = starter
        self._drain = drain
        self._workers: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._due: defaultdict[tuple[str, str], asyncio.Event] = defaultdict(asyncio.Event)
        self._started: defaultdict[tuple[str, str], asyncio.Event] = defaultdict(asyncio.Event)

    def start_timers(self, owner: str) -> None:
        for member in self._roster.members.values():
            self._ensure_worker(owner, member)

    async def stop(self) -> None:
        for worker in self._workers.values():
            worker.cancel()
        await asyncio.gather(*self._workers.values(), return_exceptions=True)

    def feed(self, owner: str, member: Member, name: str, value: Value) -> bool:
        """Whether it replaced a value that no turn had used."""
        replaced = member.put(owner, name, value)
        self._ensure_worker(owner, member)
        if member.agent.trigger and name in member.agent.trigger.on:
            self._due[owner, member.agent.name].set()
        return replaced

    async def follow(
        self, owner: str, member: Member, last_seen: tuple[str, int] | None
    ) -> AsyncGenerator[tuple[int, Event], None]:
        """Where to begin is settled before this returns, so a client that is connected misses nothing."""
        self._ensure_worker(owner, member)
        turn_id, after = last_seen or (self._runner.running_in(owner, member.conversation_id), 0)
        since = now()
        if turn_id:
            try:
                since = (await self._store.turns.get(owner, turn_id)).created_at
            except NotFound:
                turn_id, since = None, _LONG_AGO
        return self._events(owner, member, turn_id, after, since)

    async def _events(
        self, owner: str, member: Member, turn_id: str | None, after: int, since: datetime
    ) -> AsyncGenerator[tuple[int, Event], None]:
        while True:
            if turn_id and (log := await self._runner.log(turn_id)).events:
                async with aclosing(log.follow(after)) as events:
                    async for numbered in events:
                        yield numbered
            started, turn_id, after = self._started[owner, member.agent.name], None, 0
            if turn := await self._store.turns.begun_after(owner, member.conversation_id, since):
                turn_id, since = turn.id, turn.created_at
            else:
                await started.wait()

    def _ensure_worker(self, owner: str, member: Member) -> None:
        key = (owner, member.agent.name)
        if member.agent.trigger and key not in self._workers:
            self._workers[key] = asyncio.create_task(self._work(owner, member, member.agent.trigger), context=Context())

    async def _work(self, owner: str, member: Member, trigger: Trigger) -> None:
        due, clock = self._due[owner, member.agent.name], asyncio.get_running_loop().time
        while not self._drain.begun:
            next_tick = trigger.every_s and clock() + trigger.every_s
            try:
                if (due.is_set() or trigger.every_s) and member.can_run_alone(owner):
                    await self._run(owner, member, trigger, due)
            except Conflict:
                # Someone is chatting in the agent's conversation.
                due.set()
                await asyncio.sleep(_POLL_S)
            except Exception as error:
                logger.warning("Agent '%s' could not run: %s", member.agent.name, report(error).code)
            with suppress(TimeoutError):
                async with asyncio.timeout_at(next_tick):
                    await due.wait()

    async def _run(self, owner: str, member: Member, trigger: Trigger, due: asyncio.Event) -> None:
        begin_request()
        llm, conversation_id = await self._services.backend(member.agent.model), member.conversation_id
        while (await llm.upstream.health()).status == "loading":  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)
        request = ChatRequest(agent=member.agent.name, conversation_id=conversation_id, background=True)
        try:
            async with self._runner.exclusive(owner, conversation_id):
                log = await self._starter.start(owner, conversation_id, request, triggered=True)
        finally:
            due.clear()
        # The turn may have begun with a value that came after it was found due, or just before the next one.
        if member.has_unused(owner, trigger.on):
            due.set()
        self._started.pop((owner, member.agent.name), asyncio.Event()).set()
        done = await log.result()
        with suppress(NotFound):
            if done.status == "completed":
                for target, name in trigger.feeds:
                    await self._pass_on(owner, done, self._roster.member(target), name)
            await self._store.files.erase(
                await self._store.conversations.trim(owner, conversation_id, trigger.keep_turns)
            )

    async def _pass_on(self, owner: str, done: DoneEvent, target: Member, name: str) -> None:
        if target.agent.inputs[name].kind == "text":
            self.feed(owner, target, name, done.text)
        elif done.images:
            png = await self._store.files.read(done.images[-1].file_id)
            self.feed(owner, target, name, NewFile("picture.png", MediaType("image", "image/png"), png))
