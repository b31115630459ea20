"""How far a request has been carried out. Left alone, a small model stops after one call and claims the rest.

It follows from the transcript, so a /v1 client's next request finds it where the last one left it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from odel_gateway.agent.drivers.checks.judge import MEDIA, TEXT, Judge
from odel_gateway.agent.drivers.checks.parts import Kind, Part, parts_of
from odel_gateway.agent.drivers.checks.workings import Workings
from odel_gateway.agent.drivers.retelling import known_from, request_of, spelt
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms
from odel_gateway.tools.calculate import CALCULATE


@dataclass(frozen=True)
class Hindrance:
    reason: str
    look_up: str | None = None
    """The question whose answer would remove it."""


class Agenda:
    def __init__(self, judge: Judge, transcript: Transcript, tools: Sequence[ToolSpec]) -> None:
        self.judge = judge
        self.transcript = transcript
        self.workings = Workings(judge, transcript)
        self._tools: Mapping[str, ToolSpec] = {tool.name: tool for tool in tools}
        self._parts: list[Part] | None = None
        self._is_read = False

    async def parts(self) -> list[Part] | None:
        """None if the model could not split the request."""
        if not self._is_read:
            self._parts, self._is_read = await parts_of(self.judge.llm, self.transcript), True
        if self._parts:
            self._parts = [each for part in self._parts for each in await self._one_by_one(part)]
        return self._parts

    async def is_all_told(self, *, left_out: int) -> bool:
        """Whether direct results have left nothing to say."""
        steps, results = self.transcript.steps, self.transcript.results
        built_in = {name for name, tool in self._tools.items() if tool.built_in}
        # What a built-in tool found before the last step served that step. What an operator's tool did must be told.
        if not steps or not all(
            each.direct or (each.call.name in built_in and each not in steps[-1].results) for each in results
        ):
            return False
        if not self.has_used_own_tools and all(self._is_for_media(each) for each in steps[-1].results):
            return TEXT not in (await self.media() or []) and not await self.missing_media()
        parts = await self.parts()
        return parts is None or sum(part.kind != "fact" for part in parts) <= len(results) + left_out

    @property
    def has_own_tools(self) -> bool:
        return not all(tool.built_in for tool in self._tools.values())

    @property
    def has_used_own_tools(self) -> bool:
        return any(not self._tools[name].built_in for name in self.used() if name in self._tools)

    async def media(self) -> list[str] | None:
        transcript = self.transcript
        media = await self.judge.media(request_of(transcript, "Message"))
        follows_words = transcript.previous and not transcript.previous.trace.pictures and not transcript.material
        if media and "a picture" in media and follows_words and await self.judge.only_talks_on(transcript.words):
            return [TEXT if medium == "a picture" else medium for medium in media]
        return media

    async def missing_media(self) -> list[str]:
        made = [self._tools[name].only_for for name in self.used() if name in self._tools]
        return [medium for medium in dict.fromkeys(await self.media() or []) if medium in MEDIA and medium not in made]

    async def only_asks(self) -> bool:
        return not await self.may_have("do")

    async def may_have(self, kind: Kind) -> bool:
        parts = await self.parts()
        return parts is None or any(part.kind == kind for part in parts)

    async def undone(self) -> list[Part]:
        """The actions for which no call has been made."""
        left = [part for part in await self.parts() or [] if part.kind == "do"]
        for result in await self._actions():
            tool = self._tools[result.call.name]
            part = self.meant_by(result.call, left)
            # A small model likes to remember a request in place of carrying it out.
            if part and tool.only_for != "a fact":
                left.remove(part)
        return left

    def meant_by(self, call: Call, parts: Iterable[Part]) -> Part | None:
        """The first of those that share the most words with the call."""
        words = terms(f"{spelt(call).replace('_', ' ')} {self._tools[call.name].description}")
        return max(parts, key=lambda part: len(words & terms(part.text)), default=None)

    async def is_answered(self, part: Part) -> bool:
        parts, results = await self.parts() or [], self.transcript.results
        # A question that follows an action is about the state after it.
        if any(other.kind == "do" for other in parts[: parts.index(part)]) and (actions := await self._actions()):
            results = results[results.index(actions[-1]) :]
        known = self._known(results)
        return bool(known) and await self.judge.is_answered(known, part.text)

    async def hindrance(self, part: Part) -> Hindrance | None:
        """What stands in the way of an action."""
        if part.condition:
            # It is judged on what was known before any action, so that one branch cannot bring on the other.
            results, actions = self.transcript.results, await self._actions()
            conditional = [each for each in await self.parts() or [] if each.condition == part.condition]
            if actions and len(conditional) > 1 and not set(conditional) <= set(await self.undone()):
                results = results[: results.index(actions[-1])]
            if not (known := self._known(results)):
                return Hindrance(f"This is not known: {part.condition}", look_up=part.condition)
            reading = await self.judge.reading(known, part.condition)
            if reading and reading["answer"] != part.go_ahead_on:
                return Hindrance(f"Its condition is not met. {reading['reason']}")
        if not (part.condition and part.go_ahead_on == "no") and (failures := self.failures()):
            return Hindrance(f"It may depend on {failures[0].call.name}, which failed.")
        return None

    def failures(self) -> list[Result]:
        """Those that may hold up other calls. A sum that could not be read is the model's slip, and tells nothing."""
        return [failure for failure in self.transcript.failures() if failure.call.name != CALCULATE.name]

    def used(self) -> list[str]:
        return [result.call.name for result in self.transcript.results]

    def _is_for_media(self, result: Result) -> bool:
        return result.call.name in self._tools and self._tools[result.call.name].only_for in MEDIA

    async def _one_by_one(self, part: Part) -> list[Part]:
        """An action on all of a kind becomes one for each, once a look-up has listed them."""
        actions = await self._actions()
        known = self._known([result for result in self.transcript.results if result not in actions])
        if part.kind != "do" or part.is_one_of_many or not known or not await self.judge.is_for_all(part.text):
            return [part]
        names = await self.judge.members(known, f"Request: {part.text}")
        task = part.text.rstrip(".")
        each = [replace(part, text=f"{task}. This time: {name}", is_one_of_many=True) for name in names]
        return each if len(each) > 1 else [part]

    async def _actions(self) -> list[Result]:
        results = [
            each for each in self.transcript.results if each.status != "invalid" and each.call.name in self._tools
        ]
        return [each for each in results if not await self.judge.is_look_up(self._tools[each.call.name])]

    def _known(self, results: Sequence[Result]) -> str:
        return known_from(self.transcript, results)
