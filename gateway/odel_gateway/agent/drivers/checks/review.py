"""The checks on one step's calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from odel_gateway.agent.drivers.checks.agenda import Agenda, Hindrance
from odel_gateway.agent.drivers.checks.grounding import Grounds
from odel_gateway.agent.drivers.checks.judge import MEDIA
from odel_gateway.agent.drivers.checks.parts import Part
from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import Offer, ToolSpec
from odel_gateway.tools.calculate import CALCULATE
from odel_gateway.tools.facts import was_said


@dataclass
class Verdict:
    passed: list[Call] = field(default_factory=list)
    withheld: list[Result] = field(default_factory=list)
    look_up: str | None = None
    """A question whose answer might let a withheld call pass."""
    postponed: list[ToolSpec] = field(default_factory=list)
    """Their calls were written before results that they may depend on."""
    unwanted: list[ToolSpec] = field(default_factory=list)
    """Their calls leave no trace, so that the reply is the one that the model would have written anyway."""
    repeated: list[Call] = field(default_factory=list)

    def __bool__(self) -> bool:
        """Whether it makes a step."""
        return bool(self.passed or self.withheld)


class Review:
    def __init__(self, agenda: Agenda, offer: Offer, part: Part | None) -> None:
        """`part` is the one for which the model was made to call."""
        self._part = part
        self._is_speculative = part is not None
        self._judge = agenda.judge
        self._agenda = agenda
        self._transcript = agenda.transcript
        self._listed = {tool.name: tool for tool in offer.listed}
        self._own_tools = sum(not tool.built_in for tool in offer.listed)
        self._usable = {tool.name for tool in offer.usable}
        self._grounds = Grounds(agenda.transcript, agenda.judge, agenda.workings)

    async def of(self, calls: Sequence[Call]) -> Verdict:
        verdict, first = Verdict(), None
        self._is_speculative |= len({call.name for call in calls}) > 1
        for call in calls:
            tool = self._listed.get(call.name)
            if tool is None:
                # The loop tells the model that there is no such tool.
                verdict.passed.append(call)
            elif await self._is_repeat(tool, call):
                verdict.repeated.append(call)
            elif first and first is not tool and not await self._are_independent(first, tool, call):
                verdict.postponed.append(tool)
            elif tool.name not in self._usable or not await self._is_wanted(tool, call):
                verdict.unwanted.append(tool)
            else:
                siblings = sum(other.name == call.name for other in calls)
                if hindrance := await self._hindrance(tool, call, alone=siblings == 1):
                    verdict.withheld.append(Result(call=call, content=hindrance.reason, status="withheld"))
                    verdict.look_up = verdict.look_up or hindrance.look_up
                else:
                    verdict.passed.append(call)
                if verdict.passed or not await self._judge.is_look_up(tool):
                    first = first or tool
        if verdict.passed:
            # A look-up that went astray beside others is nothing to ask the user about.
            verdict.withheld = [
                each for each in verdict.withheld if not await self._judge.is_look_up(self._listed[each.call.name])
            ]
        return verdict

    async def _is_repeat(self, tool: ToolSpec, call: Call) -> bool:
        """An action is never taken twice, and a look-up is made again only after an action."""
        has_acted = False
        for result in reversed(self._transcript.results):
            if result.is_settled and result.call.repeats(call):
                return not (has_acted and await self._judge.is_look_up(tool))
            if result.status == "ok" and (other := self._listed.get(result.call.name)):
                has_acted = has_acted or not await self._judge.is_look_up(other)
        return False

    async def _are_independent(self, first: ToolSpec, tool: ToolSpec, call: Call) -> bool:
        is_look_up = self._judge.is_look_up
        return self._grounds.is_spelt_out(call) and await is_look_up(first) and await is_look_up(tool)

    async def _is_wanted(self, tool: ToolSpec, call: Call) -> bool:
        judge, message = self._judge, request_of(self._transcript, "Message")
        if tool.only_for in MEDIA:
            return tool.only_for in (await self._agenda.media() or MEDIA)
        if tool.only_for == "a fact":
            # Thanked for an answer, a small model likes to remember that answer.
            said = [each.text for each in self._transcript.opening if each.role == "user"]
            is_the_users = was_said(str(call.arguments.get("fact", "")), said)
            return is_the_users and self._part is None and await self._agenda.may_have("fact")
        if tool.name == CALCULATE.name and self._own_tools > 1 and self._grounds.has_made_up_figures(call):
            return False
        if self._part and (tool.built_in or self._own_tools > 1 or self._transcript.steps):
            return True
        if tool.built_in:
            return tool.only_for is None or await judge.asks_for(message, tool)
        # Among several tools, a look-up that nobody asked for may be a step towards another.
        if self._own_tools == 1 and not self._transcript.steps:
            return await judge.calls_for(request_of(self._transcript), tool)
        if await judge.is_look_up(tool) or await self._agenda.only_asks() or await self._agenda.undone():
            return True
        is_used = any(result.call.name == call.name for result in self._transcript.results)
        return is_used or await judge.asks_for(message, tool)

    async def _hindrance(self, tool: ToolSpec, call: Call, *, alone: bool) -> Hindrance | None:
        if tool.built_in:
            return None
        is_action = not await self._judge.is_look_up(tool)
        missing = self._grounds.invented(tool, call, is_action=is_action)
        if is_action:
            if await self._agenda.only_asks():
                return Hindrance("The user only asked a question, so nothing was changed.")
            if hindrance := await self._out_of_turn(tool, call):
                return hindrance
            # The user has pointed at a value if they asked for it, or for all of its kind.
            is_listed = any(part.is_one_of_many or part.kind == "ask" for part in await self._agenda.parts() or [])
            missing = missing or await self._grounds.unstated(tool, call, alone=alone and not is_listed)
        elif self._own_tools > 1:
            missing = missing or self._grounds.vague(tool, call, strictly=self._is_speculative)
        if missing is None:
            return None
        # Shown its own invention, the model would offer it to the user.
        call.arguments.pop(missing, None)
        what = missing.replace("_", " ")
        look_up = f"Which {what} is meant?" if self._grounds.clues(tool, call) else None
        return Hindrance(f'The user has not given "{what}", and must be asked for it.', look_up)

    async def _out_of_turn(self, tool: ToolSpec, call: Call) -> Hindrance | None:
        agenda, transcript = self._agenda, self._transcript
        parts = await agenda.parts() or []
        is_retry = any(failure.call.name == tool.name for failure in transcript.failures())
        candidates = await agenda.undone() or [part for part in parts if part.kind == "do"]
        part = agenda.meant_by(call, candidates) or Part("do", "")
        if not transcript.steps and part in parts:
            # A figure that nobody gave is a guess at the answer to one of the questions, wherever that stands.
            for earlier in parts if self._grounds.has_made_up_figures(call) else parts[: parts.index(part)]:
                if earlier.kind == "ask" and not await agenda.is_answered(earlier):
                    return Hindrance(f"This is not known: {earlier.text}", earlier.text)
        return None if is_retry and not part.condition else await agenda.hindrance(part)
