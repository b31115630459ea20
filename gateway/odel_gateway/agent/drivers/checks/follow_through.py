"""Getting the model to make the calls that a request still needs, one part at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from odel.wire.events import NoticeEvent
from odel_gateway.agent.drivers.checks.agenda import Agenda
from odel_gateway.agent.drivers.checks.grounding import names_a_subject
from odel_gateway.agent.drivers.checks.judge import MEDIA
from odel_gateway.agent.drivers.checks.parts import Part
from odel_gateway.agent.drivers.checks.review import Review, Verdict
from odel_gateway.core.calls import Call
from odel_gateway.core.driver import Calls, Driver, Offer, ToolSpec
from odel_gateway.tools.calculate import CALCULATE

_LOOK_UPS_FOR_A_PART = 2


class FollowThrough:
    """For one turn."""

    def __init__(self, inner: Driver, agenda: Agenda) -> None:
        self.left_out: dict[Part, str] = {}
        """The actions that will not be taken, each with the reason."""
        self._inner = inner
        self._judge = agenda.judge
        self._agenda = agenda
        self._transcript = agenda.transcript
        self._look_ups: Counter[Part] = Counter()
        self._given_up: dict[Part, str] = {}
        self._postponed: list[ToolSpec] = []
        self._answered: set[Part] = set()
        self._meant_media = False

    @property
    def notes(self) -> list[str]:
        """What the reply must take into account, beside the results."""
        left_out = [f'"{part.text}" was not done. {reason}' for part, reason in self.left_out.items()]
        return [*sorted(self._agenda.workings.answers), *left_out]

    async def review(self, offer: Offer, calls: Sequence[Call]) -> Verdict:
        """Of the model's own calls. If none passes at the start, the request is taken part by part."""
        verdict = await self._review(offer, calls)
        if verdict.passed or self._transcript.steps:
            return verdict
        self._meant_media = any(tool not in offer.usable for tool in verdict.unwanted)
        # A general question that the model took to a built-in tool is none for the operator's tools either.
        is_general = bool(calls) and not verdict.withheld and not names_a_subject(self._transcript, offer.usable)
        is_general &= not any(tool.name == CALCULATE.name for tool in verdict.unwanted)
        if verdict.unwanted and not all(tool.built_in for tool in verdict.unwanted):
            return verdict
        return await self.next_calls(offer, is_general=is_general) or (Verdict() if self.left_out else verdict)

    async def next_calls(self, offer: Offer, *, is_general: bool = False) -> Verdict:
        """For the first part that is still open."""
        agenda = self._agenda
        is_for_own_tools = agenda.has_own_tools and not (is_general and await agenda.only_asks())
        if is_for_own_tools and (verdict := await self._next_part(offer)):
            return verdict
        # Any short phrase may be taken for a picture's caption, so the model must have shown that it meant one too.
        meant = self._meant_media or any(tool.only_for == "a picture" for tool in self._postponed)
        may_speak = bool(self._transcript.steps) and not agenda.has_used_own_tools
        tools = [tool for tool in offer.usable if tool.only_for in (MEDIA if meant else ("audio",) * may_speak)]
        if tools and not self._transcript.failures():
            for medium in await agenda.missing_media():
                if verdict := await self._forced(offer, [tool for tool in tools if tool.only_for == medium], ""):
                    return verdict
        return Verdict()

    async def notices(self, offer: Offer) -> list[NoticeEvent]:
        """For when the turn ends: one for each action that was asked for and not taken."""
        agenda, reasons = self._agenda, dict(self.left_out)
        if agenda.has_own_tools and self._transcript.steps:
            undone = [part for part in await agenda.undone() if part not in self._answered]
            reasons = {part: reasons.get(part, "The turn ended before it.") for part in undone}
            # "Let her know" may be a text to write or one to send. Sending it unasked would be the worse mistake.
            own = [tool for tool in await self._among(offer.listed, look_ups=False) if not tool.built_in]
            for part in await agenda.parts() or []:
                if part.kind == "write" and await self._judge.tool_for(part.text, own, agenda.used()):
                    reasons[part] = "It was taken for a text to write, so no tool ran for it."
        return [
            NoticeEvent(code="step_skipped", message=f"Not done: {part.text.rstrip('.')}. {reason}")
            for part, reason in reasons.items()
        ]

    async def _next_part(self, offer: Offer) -> Verdict:
        agenda, self.left_out = self._agenda, dict(self._given_up)
        for part in await agenda.parts() or []:
            if part.kind == "ask" and (verdict := await self._answer(offer, part)):
                return verdict
            if (
                part in await agenda.undone()
                and part not in self.left_out
                and (verdict := await self._act(offer, part))
            ):
                return verdict
        # One part may take two tools, as a swap does.
        postponed = [tool for tool in self._postponed if tool.name not in agenda.used() and not tool.built_in]
        self._postponed = [tool for tool in self._postponed if tool.built_in]
        if self.left_out or await agenda.only_asks():
            return Verdict()
        return await self._forced(offer, await self._among(postponed, look_ups=False), "")

    async def _answer(self, offer: Offer, part: Part) -> Verdict:
        if self._look_ups[part] >= _LOOK_UPS_FOR_A_PART:
            return Verdict()
        # After a failure, a look-up with other values would pass for a success and let the actions through.
        if self._agenda.failures() and not await self._agenda.only_asks():
            return Verdict()
        verdict = Verdict()
        if not await self._agenda.is_answered(part):
            tools = await self._judge.tool_for(part.text, await self._among(offer.usable, look_ups=True), self._spent())
            verdict = await self._forced(offer, tools, f"First find out: {part.text}", part)
            if verdict.look_up and not verdict.passed:
                verdict = await self._look_up(offer, f"{verdict.look_up} ({part.text})", but=tools)
            if not verdict.passed and await self._agenda.only_asks():
                await self._agenda.workings.answer()
        self._look_ups[part] += 1 if verdict.passed else _LOOK_UPS_FOR_A_PART
        return Verdict(verdict.passed)

    async def _act(self, offer: Offer, part: Part) -> Verdict:
        if hindrance := await self._agenda.hindrance(part):
            if hindrance.look_up and (found := await self._look_up(offer, hindrance.look_up)):
                return found
            self.left_out[part] = hindrance.reason
            return Verdict()
        hint, tools = f"Now do this: {part.text}", await self._action_for(offer, part)
        # "Look up the fare" reads like an action, and is a question.
        verdict = await self._forced(offer, tools, hint, part) if tools else await self._answer(offer, part)
        # The menu draws the model to the tool that it has just used, for which it has nothing new.
        if verdict.repeated and not verdict and (others := await self._action_for(offer, part, but=tools)):
            verdict = await self._forced(offer, others, hint, part)
        if verdict.look_up and not verdict.passed and not self._look_ups[part]:
            self._look_ups[part] += 1
            if found := await self._look_up(offer, f"{verdict.look_up} ({part.text})"):
                return found
        if not verdict and not tools and await self._agenda.is_answered(part):
            self._answered.add(part)
        elif not verdict:
            self.left_out[part] = self._given_up[part] = "No tool seems to do that."
        return verdict

    async def _action_for(self, offer: Offer, part: Part, but: Sequence[ToolSpec] = ()) -> list[ToolSpec]:
        """The operator's tools come first: beside them, `speak` passes for a way to tell somebody something."""
        actions = [tool for tool in await self._among(offer.usable, look_ups=False) if tool not in but]
        own = [tool for tool in actions if not tool.built_in]
        built_in = [tool for tool in actions if tool.built_in and tool.only_for != "a fact"]
        return await self._judge.tool_for(part.text, own) or await self._judge.tool_for(part.text, built_in)

    async def _look_up(self, offer: Offer, question: str, but: Sequence[ToolSpec] = ()) -> Verdict:
        """For something that a call lacks. Documents were searched before the first step."""
        tools = [tool for tool in await self._among(offer.usable, look_ups=True) if not tool.built_in]
        spent = self._spent() | {tool.name for tool in but}
        tools = await self._judge.tool_for(question, tools, spent) or [tool for tool in tools if tool.name not in spent]
        return Verdict((await self._forced(offer, tools, f"First find out: {question}", Part("ask", question))).passed)

    async def _forced(self, offer: Offer, tools: Sequence[ToolSpec], hint: str, part: Part | None = None) -> Verdict:
        if not tools:
            return Verdict()
        narrowed = offer.narrowed(tools, required=True)
        return await self._review(narrowed, await self._demand(narrowed, hint), part, hint)

    async def _demand(self, offer: Offer, hint: str) -> list[Call]:
        notes = [f"[{note}]" for note in self._agenda.workings.notes]
        moves = self._inner.step(replace(self._transcript, hint="\n".join([*notes, hint]).strip()), offer)
        return [call async for move in moves if isinstance(move, Calls) for call in move.calls]

    def _spent(self) -> set[str]:
        """The look-ups that have just failed, or that take no arguments and have been made."""
        last = self._transcript.steps[-1].results if self._transcript.steps else []
        failed = {result.call.name for result in last if result.status != "ok"}
        return failed | {result.call.name for result in self._transcript.results if not result.call.arguments}

    async def _review(self, offer: Offer, calls: Sequence[Call], part: Part | None = None, hint: str = "") -> Verdict:
        tools = [tool for tool in offer.usable if not tool.built_in and any(call.name == tool.name for call in calls)]
        if tools and await self._agenda.workings.contradict(calls):
            calls = await self._demand(offer.narrowed(tools, required=True), hint or "Use that for my request.")
        verdict = await Review(self._agenda, offer, part).of(calls)
        self._postponed += verdict.postponed
        return verdict

    async def _among(self, tools: Sequence[ToolSpec], *, look_ups: bool) -> list[ToolSpec]:
        return [tool for tool in tools if await self._judge.is_look_up(tool) == look_ups]
