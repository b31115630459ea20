"""All the checks on one step's calls, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from odel_gateway.agent.drivers.checks import conditions, intent
from odel_gateway.agent.drivers.checks.conditions import Condition
from odel_gateway.agent.drivers.checks.grounding import Grounds
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import Offer, ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm


@dataclass
class Verdict:
    """A call that is in none of these lists was not wanted, and leaves no trace."""

    passed: list[Call] = field(default_factory=list)
    withheld: list[Result] = field(default_factory=list)
    postponed: list[Call] = field(default_factory=list)
    """They were written before the results that they may depend on."""
    needs_look_up: bool = False


@dataclass(frozen=True)
class _Objection:
    reason: str
    """For the model, and for the notice."""
    needs_look_up: bool = False
    argument: str | None = None


class Reviewer:
    """For one turn, whose message it reads only once."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._only_asks: bool | None = None
        self._conditions: dict[str, Condition | None] = {}

    async def review(self, transcript: Transcript, offer: Offer, calls: Sequence[Call], *, demanded: bool) -> Verdict:
        """`demanded`: the client insists on a call, so there is no asking whether one is wanted."""
        tools, grounds, verdict = {tool.name: tool for tool in offer.usable}, Grounds(transcript), Verdict()
        listed = {tool.name for tool in offer.listed}
        # A name that no tool has is for the loop to refuse.
        verdict.passed = [call for call in calls if call.name not in listed]
        calls = [call for call in calls if call.name in tools and not await self._is_done(transcript, tools, call)]
        first: ToolSpec | None = None
        for call in calls:
            tool = tools[call.name]
            if first and first is not tool and not await self._are_independent(first, tool, grounds, call):
                verdict.postponed.append(call)
            elif demanded or await self._is_wanted(transcript, offer, tool):
                first = first or tool
                codes = grounds.invented_codes(call) if not tool.built_in else []
                required = tool.parameters.get("required", [])
                call.arguments = {
                    key: value for key, value in call.arguments.items() if key in required or key not in codes
                }
                alone = (
                    sum(other.name == call.name for other in [*calls, *(each.call for each in transcript.results)]) == 1
                )
                missing = next((name for name in codes if name in required), None)
                objection = await self._objection(transcript, tool, call, grounds, missing, alone=alone)
                if objection is None:
                    verdict.passed.append(call)
                else:
                    call.arguments.pop(objection.argument or "", None)
                    verdict.withheld.append(Result(call=call, content=objection.reason, status="withheld"))
                    verdict.needs_look_up |= objection.needs_look_up
        return verdict

    async def look_ups(self, offer: Offer) -> list[ToolSpec]:
        return [tool for tool in offer.usable if not tool.built_in and await intent.is_read_only(self._llm, tool)]

    async def _is_done(self, transcript: Transcript, tools: dict[str, ToolSpec], call: Call) -> bool:
        """An action is never taken twice, and a look-up is repeated only after an action."""
        for result in reversed(transcript.results):
            if result.call.repeats(call):
                return True
            tool = tools.get(result.call.name)
            if result.status == "ok" and tool and not await intent.is_read_only(self._llm, tool):
                if await intent.is_read_only(self._llm, tools[call.name]):
                    return False
        return False

    async def _are_independent(self, first: ToolSpec, tool: ToolSpec, grounds: Grounds, call: Call) -> bool:
        if not grounds.is_spelt_out(call):
            return False
        return await intent.is_read_only(self._llm, first) and await intent.is_read_only(self._llm, tool)

    async def _is_wanted(self, transcript: Transcript, offer: Offer, tool: ToolSpec) -> bool:
        """Among several of an operator's tools, one that nobody asked for may be a step towards another."""
        if not tool.built_in and sum(not other.built_in for other in offer.listed) > 1:
            return True
        if tool.built_in and not tool.read_only and await self._asks(transcript):
            return False
        return await intent.is_asked_for(self._llm, transcript, tool)

    async def _objection(
        self, transcript: Transcript, tool: ToolSpec, call: Call, grounds: Grounds, missing: str | None, *, alone: bool
    ) -> _Objection | None:
        has_looked = any(result.ran for result in transcript.results)
        if not tool.built_in and not await intent.is_read_only(self._llm, tool):
            if await self._asks(transcript):
                return _Objection("The user only asked a question, so nothing was changed.", not has_looked)
            if tool.name not in self._conditions:
                self._conditions[tool.name] = await conditions.condition_of(self._llm, transcript, tool)
            if condition := self._conditions[tool.name]:
                if not has_looked:
                    return _Objection(f"This is not known yet: {condition.question}", needs_look_up=True)
                if reason := await conditions.why_not(self._llm, transcript, condition):
                    return _Objection(f"The user's condition is not met, so nothing was changed. {reason}")
            elif failed := [each for each in transcript.failures() if each.call.name != tool.name]:
                return _Objection(f"It may depend on {failed[0].call.name}, which failed.")
            missing = missing or await grounds.unstated(self._llm, tool, call, alone=alone)
        if missing:
            reason = f"The user has not said which {missing.replace('_', ' ')} they mean, and must be asked."
            return _Objection(reason, needs_look_up=True, argument=missing)
        return None

    async def _asks(self, transcript: Transcript) -> bool:
        if self._only_asks is None:
            self._only_asks = await intent.only_asks(self._llm, transcript)
        return self._only_asks
