"""A driver that holds another to the request: nothing unasked for, nothing made up, and nothing left undone."""

from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

from odel.wire.events import NoticeEvent
from odel.wire.llm import Message
from odel_gateway.agent.drivers.checks.agenda import Agenda
from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.checks.parts import Part
from odel_gateway.agent.drivers.checks.review import Review, Verdict
from odel_gateway.core.calls import Call
from odel_gateway.core.driver import Calls, Driver, Move, Offer, ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm

_LOOK_UPS_FOR_A_PART = 2


class Checked:
    """A plain reply passes straight through, so only a turn with calls pays for the checks."""

    def __init__(self, inner: Driver, llm: Llm) -> None:
        self._inner = inner
        self._checks = llm.upstream.endpoint.wants_checks
        self._judge = Judge(llm)
        self._agenda: Agenda | None = None
        self._look_ups: Counter[Part] = Counter()
        self._left_out: dict[Part, str] = {}
        self._postponed: list[ToolSpec] = []

    async def read_ahead(self, messages: list[Message], tools: Sequence[ToolSpec]) -> None:
        await self._inner.read_ahead(messages, tools)

    async def step(self, transcript: Transcript, offer: Offer) -> AsyncGenerator[Move, None]:
        self._agenda = agenda = self._agenda or Agenda(self._judge, transcript, offer.listed)
        # A client that demands a call gets one, whatever the message.
        checks = self._checks and not offer.required
        if transcript.steps and not offer.required:
            if checks and offer.usable and (calls := await self._follow_through(agenda, transcript, offer)):
                yield calls
                return
            if await self._is_all_told(agenda, transcript, offer):
                offer = offer.narrowed([])
                for notice in self._notices():
                    yield notice
                return
            if self._left_out and not transcript.failures():
                offer = offer.narrowed([])
        proposed = None
        async with aclosing(self._inner.step(self._with_notes(transcript), offer)) as moves:
            async for move in moves:
                if checks and isinstance(move, Calls):
                    proposed = move
                else:
                    yield move
        if proposed:
            verdict = await self._reviewed(agenda, transcript, offer, proposed.calls)
            if verdict.passed or verdict.withheld or proposed.refused:
                yield Calls(verdict.passed, [*proposed.refused, *verdict.withheld])
                return
            has_own_tools = not all(tool.built_in for tool in offer.listed)
            if has_own_tools and all(tool.built_in for tool in verdict.unwanted) and not transcript.steps:
                if calls := await self._follow_through(
                    agenda, transcript, offer.narrowed([t for t in offer.usable if not t.built_in])
                ):
                    yield calls
                    return
            async with aclosing(self._inner.step(self._with_notes(transcript), offer.narrowed([]))) as moves:
                async for move in moves:
                    yield move
        for notice in self._notices():
            yield notice

    async def _follow_through(self, agenda: Agenda, transcript: Transcript, offer: Offer) -> Calls | None:
        """The calls for the first part of the request that is still open."""
        undone = await agenda.undone()
        for part in await agenda.parts() or []:
            verdict = Verdict()
            if part.kind == "ask" and self._look_ups[part] < _LOOK_UPS_FOR_A_PART and not transcript.failures():
                if not await agenda.is_answered(part):
                    verdict = await self._look_up(agenda, transcript, offer, part.text)
                self._look_ups[part] += 1 if verdict.passed else _LOOK_UPS_FOR_A_PART
                verdict.withheld = []
            elif part in undone and part not in self._left_out:
                verdict = await self._act(agenda, transcript, offer, part)
            if verdict.passed or verdict.withheld:
                return Calls(verdict.passed, verdict.withheld)
        # One part may take two tools, as a swap does.
        postponed, self._postponed = self._postponed, []
        made = {result.call.name for result in transcript.results}
        actions = [
            tool
            for tool in postponed
            if tool.name not in made and not tool.built_in and not await self._judge.is_look_up(tool)
        ]
        if actions and not self._left_out and not await agenda.only_asks():
            verdict = await self._forced(agenda, transcript, offer, actions[:1], "")
            if verdict.passed or verdict.withheld:
                return Calls(verdict.passed, verdict.withheld)
        return None

    async def _act(self, agenda: Agenda, transcript: Transcript, offer: Offer, part: Part) -> Verdict:
        if hindrance := await agenda.hindrance(part):
            if (
                hindrance.look_up
                and (found := await self._look_up(agenda, transcript, offer, hindrance.look_up)).passed
            ):
                return found
            self._left_out[part] = hindrance.reason
            return Verdict()
        tools = [tool for tool in offer.usable if not await self._judge.is_look_up(tool)]
        tools = [
            tool for tool in tools if not tool.built_in or await self._judge.asks_for(f"Message: {part.text}", tool)
        ]
        verdict = await self._forced(agenda, transcript, offer, tools, f"Now do this: {part.text}")
        if verdict.look_up and not verdict.passed and self._look_ups[part] < _LOOK_UPS_FOR_A_PART:
            self._look_ups[part] += 1
            if (found := await self._look_up(agenda, transcript, offer, f"{verdict.look_up} ({part.text})")).passed:
                return found
        if not (verdict.passed or verdict.withheld):
            self._left_out[part] = "The model found no call for it."
        return verdict

    async def _reviewed(self, agenda: Agenda, transcript: Transcript, offer: Offer, calls: Sequence[Call]) -> Verdict:
        """A call that lacks something gives way to a look-up, if one can be made."""
        verdict = await Review(self._judge, agenda, transcript, offer).of(calls)
        self._postponed += verdict.postponed
        if (
            verdict.look_up
            and not verdict.passed
            and (found := await self._look_up(agenda, transcript, offer, verdict.look_up)).passed
        ):
            return found
        return verdict

    async def _look_up(self, agenda: Agenda, transcript: Transcript, offer: Offer, question: str) -> Verdict:
        judge = self._judge
        tools = [tool for tool in offer.usable if await judge.is_look_up(tool)]
        tools = [tool for tool in tools if not tool.built_in or await judge.asks_for(f"Message: {question}", tool)]
        return Verdict((await self._forced(agenda, transcript, offer, tools, f"First find out: {question}")).passed)

    async def _forced(
        self, agenda: Agenda, transcript: Transcript, offer: Offer, tools: Sequence[ToolSpec], hint: str
    ) -> Verdict:
        if not tools:
            return Verdict()
        narrowed = offer.narrowed(tools, required=True)
        moves = [move async for move in self._inner.step(replace(transcript, hint=hint), narrowed)]
        calls = [call for move in moves if isinstance(move, Calls) for call in move.calls]
        verdict = await Review(self._judge, agenda, transcript, narrowed).of(calls)
        self._postponed += verdict.postponed
        return verdict

    async def _is_all_told(self, agenda: Agenda, transcript: Transcript, offer: Offer) -> bool:
        """Any model would add a needless sentence after a direct result, so this is asked even without the checks."""
        built_in = {tool.name for tool in offer.listed if tool.built_in}
        # What a built-in tool found before the last step served that step. What an operator's tool did must be told.
        if not all(each.direct for each in transcript.steps[-1].results) or any(
            not each.direct and each.call.name not in built_in for each in transcript.results
        ):
            return False
        parts = await agenda.parts()
        if parts is None:
            return False
        if self._checks and offer.usable:
            return len(parts) <= len(transcript.results) + len(self._left_out)
        return len(parts) <= len(transcript.results)

    def _with_notes(self, transcript: Transcript) -> Transcript:
        notes = [f'"{part.text}" was not done. {reason}' for part, reason in self._left_out.items()]
        return (
            replace(transcript, hint=f"[{' '.join(notes)}] Tell me what came of my request.") if notes else transcript
        )

    def _notices(self) -> list[NoticeEvent]:
        return [
            NoticeEvent(code="step_skipped", message=f"Not done: {part.text.rstrip('.')}. {reason}")
            for part, reason in self._left_out.items()
        ]
