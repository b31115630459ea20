"""How far a request has been carried out. Left alone, a small model stops after one call and claims the rest.

It follows from the transcript, so a /v1 client's next request finds it where the last one left it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.checks.parts import Part, parts_of
from odel_gateway.agent.drivers.retelling import listed, spelt
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms


@dataclass(frozen=True)
class Hindrance:
    reason: str
    look_up: str | None = None
    """The question whose answer would remove it."""


class Agenda:
    def __init__(self, judge: Judge, transcript: Transcript, tools: Sequence[ToolSpec]) -> None:
        self._judge = judge
        self._transcript = transcript
        self._tools: Mapping[str, ToolSpec] = {tool.name: tool for tool in tools}
        self._parts: list[Part] | None = None
        self._is_read = False

    async def parts(self) -> list[Part] | None:
        """None if the model could not split the request."""
        if not self._is_read:
            self._parts, self._is_read = await parts_of(self._judge.llm, self._transcript), True
        return self._parts

    async def only_asks(self) -> bool:
        parts = await self.parts()
        return parts is not None and not any(part.kind == "do" for part in parts)

    async def undone(self) -> list[Part]:
        """The actions for which no call has been made."""
        left = [part for part in await self.parts() or [] if part.kind == "do"]
        has_own_tools = not all(tool.built_in for tool in self._tools.values())
        for result in await self._actions():
            tool = self._tools[result.call.name]
            part = self.meant_by(result.call, left)
            # A small model likes to remember a request in place of carrying it out.
            in_doubt = part and tool.built_in and has_own_tools
            if part and (not in_doubt or await self._judge.asks_for(f"Message: {part.text}", tool)):
                left.remove(part)
        return left

    def meant_by(self, call: Call, parts: Iterable[Part]) -> Part | None:
        """The first of those that share the most words with the call."""
        words = terms(f"{spelt(call).replace('_', ' ')} {self._tools[call.name].description}")
        return max(parts, key=lambda part: len(words & terms(part.text)), default=None)

    async def is_answered(self, part: Part) -> bool:
        parts, results = await self.parts() or [], self._transcript.results
        # A question that follows an action is about the state after it.
        if any(other.kind == "do" for other in parts[: parts.index(part)]) and (actions := await self._actions()):
            results = results[results.index(actions[-1]) :]
        known = self._known(results)
        return bool(known) and await self._judge.is_answered(known, part.text)

    async def hindrance(self, part: Part) -> Hindrance | None:
        """What stands in the way of an action."""
        if part.condition:
            # It is judged on what was known before any action, so that one branch cannot bring on the other.
            results, actions = self._transcript.results, await self._actions()
            conditional = [each for each in await self.parts() or [] if each.condition == part.condition]
            if actions and len(conditional) > 1 and not set(conditional) <= set(await self.undone()):
                results = results[: results.index(actions[-1])]
            if not (known := self._known(results)):
                return Hindrance(f"This is not known: {part.condition}", look_up=part.condition)
            reading = await self._judge.reading(known, part.condition)
            if reading and reading["answer"] != part.go_ahead_on:
                return Hindrance(f"Its condition is not met. {reading['reason']}")
        if not (part.condition and part.go_ahead_on == "no") and (failures := self._transcript.failures()):
            return Hindrance(f"It may depend on {failures[0].call.name}, which failed.")
        return None

    async def _actions(self) -> list[Result]:
        results = [
            each for each in self._transcript.results if each.status != "invalid" and each.call.name in self._tools
        ]
        return [each for each in results if not await self._judge.is_look_up(self._tools[each.call.name])]

    def _known(self, results: Sequence[Result]) -> str:
        return f"{self._transcript.material}\n{listed([result for result in results if result.ran])}".strip()
