"""A driver that holds another to the request: nothing unasked for, nothing made up, and nothing left undone."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from odel.wire.events import NoticeEvent
from odel.wire.llm import Message
from odel_gateway.agent.drivers.checks.progress import what_is_left
from odel_gateway.agent.drivers.checks.review import Reviewer, Verdict
from odel_gateway.core.driver import Calls, Driver, Move, Offer, ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm


class Checked:
    """A plain reply passes straight through, so only a turn with calls pays for the checks."""

    def __init__(self, inner: Driver, llm: Llm) -> None:
        self._inner = inner
        self._llm = llm
        self._checks = llm.upstream.endpoint.checks
        self._reviewer = Reviewer(llm)
        self._postponed: set[str] = set()

    async def step(self, transcript: Transcript, offer: Offer) -> AsyncGenerator[Move, None]:
        demanded, last = offer.required, transcript.steps[-1].results if transcript.steps else []
        # Any model would add a needless sentence after a direct result, so this is asked even without the checks.
        all_told = bool(last) and all(result.direct for result in last)
        if last and not demanded and (all_told or (self._checks and offer.usable)):
            left = await what_is_left(self._llm, transcript)
            if all_told and left == "nothing" and self._has_no_news(transcript, offer):
                return
            if self._checks and left == "call" and not transcript.failures():
                offer = offer.narrowed(offer.usable, required=True)
        proposed = None
        async with aclosing(self._inner.step(transcript, offer)) as moves:
            async for move in moves:
                if self._checks and isinstance(move, Calls):
                    proposed = move
                else:
                    yield move
        if proposed:
            verdict = await self._review(transcript, offer, proposed, demanded=demanded)
            if verdict.passed or verdict.withheld or proposed.refused:
                yield Calls(verdict.passed, [*proposed.refused, *verdict.withheld])
                return
            if not (all_told and self._has_no_news(transcript, offer)):
                async with aclosing(self._inner.step(transcript, offer.narrowed([]))) as moves:
                    async for move in moves:
                        yield move
        for name in sorted(self._postponed - {result.call.name for result in transcript.results}):
            yield NoticeEvent(code="tools_skipped", message=f"The model planned a call to {name}, and did not make it.")
        if proposed and offer.required and not self._postponed:
            yield NoticeEvent(code="tools_skipped", message="Part of the request may not have been done.")

    async def read_ahead(self, messages: list[Message], tools: Sequence[ToolSpec]) -> None:
        await self._inner.read_ahead(messages, tools)

    async def _review(self, transcript: Transcript, offer: Offer, proposed: Calls, *, demanded: bool) -> Verdict:
        if demanded:
            return Verdict(list(proposed.calls))
        verdict = await self._reviewer.review(transcript, offer, proposed.calls, demanded=demanded)
        self._postponed |= {call.name for call in verdict.postponed}
        if verdict.needs_look_up and not verdict.passed and (look_ups := await self._reviewer.look_ups(offer)):
            narrowed = offer.narrowed(look_ups, required=True)
            moves = [move async for move in self._inner.step(transcript, narrowed)]
            calls = [call for move in moves if isinstance(move, Calls) for call in move.calls]
            if (instead := await self._reviewer.review(transcript, narrowed, calls, demanded=False)).passed:
                return Verdict(instead.passed)
        return verdict

    @staticmethod
    def _has_no_news(transcript: Transcript, offer: Offer) -> bool:
        """What a built-in tool found served a later call. What an operator's tool did must be told."""
        built_in = {tool.name for tool in offer.listed if tool.built_in}
        return all(result.direct or result.call.name in built_in for result in transcript.results)
