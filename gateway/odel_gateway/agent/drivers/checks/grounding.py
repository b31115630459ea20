"""Whether a call's arguments come from the conversation. A small model fills a gap with a docstring's example."""

import re
from collections.abc import Sequence

from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.checks.values import (
    Value,
    figures_in,
    identifier_terms,
    is_a_time,
    last_word,
    scalars,
    values_of,
)
from odel_gateway.agent.drivers.checks.workings import Workings
from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms

_LARGEST_IN_WORDS = 12


def names_a_subject(transcript: Transcript, tools: Sequence[ToolSpec]) -> bool:
    """Whether the message has the last word of an operator's tool's name, which is as a rule what that works on."""
    return bool(terms(" ".join(last_word(tool.name) for tool in tools if not tool.built_in)) & terms(transcript.words))


class Grounds:
    """All that the user, the operator and the tools have said. Each check returns the parameter that fails it."""

    def __init__(self, transcript: Transcript, judge: Judge, workings: Workings) -> None:
        self._transcript = transcript
        self._judge = judge
        self._told = "\n".join([*(message.text for message in transcript.opening), *workings.notes])
        self._found = [result for result in transcript.results if result.status == "ok"]

    def invented(self, tool: ToolSpec, call: Call, *, is_action: bool) -> str | None:
        """An id or address that stands nowhere. A look-up goes on without an optional one, and an action does not."""
        known = "\n".join([self._told, *(result.content for result in self._transcript.results if result.ran)])
        for value in values_of(tool, call):
            needs_a_look_up = value.is_unlike_its_example and not self._found
            if not value.is_an_id or (value.stands_in(known) and not needs_a_look_up):
                continue
            name = value.text.partition("@")[0]
            is_whole = value.is_an_address and call.arguments.get(value.parameter) == value.given
            # Told a name, the model makes an address of it. The tool may know the name, and cannot know the address.
            if is_whole and re.search(rf"(?<![\w@.]){re.escape(name)}(?![\w@])", known, re.IGNORECASE):
                call.arguments[value.parameter] = name
            elif value.is_required or is_action:
                return value.parameter
            else:
                call.arguments.pop(value.parameter, None)
        return None

    def vague(self, tool: ToolSpec, call: Call, *, strictly: bool) -> str | None:
        """For a look-up: a word that stands nowhere and, unless `strictly`, comes from the tool's own text."""
        known = [self._told, *(result.content for result in self._found)]
        described = terms(str(tool.parameters["properties"]))
        for value in values_of(tool, call):
            is_suspect = strictly or identifier_terms(value.text) <= value.generic_terms | described
            if value.names_something and value.is_words and is_suspect and not any(map(value.is_mentioned_in, known)):
                return value.parameter
        return None

    async def unstated(self, tool: ToolSpec, call: Call, *, alone: bool) -> str | None:
        """For an action: a value that the model chose by itself. `alone`: it picked one, where results gave several."""
        for value in values_of(tool, call):
            if not value.names_something or value.is_mentioned_in(self._told):
                continue
            if sources := [result for result in self._found if value.is_mentioned_in(result.content)]:
                clues = self.clues(tool, call, but=value.parameter)
                if alone and not any(self._singles_out(source, clues) for source in sources):
                    return value.parameter
            elif not await self._is_implied(value):
                return value.parameter
        return None

    def has_made_up_figures(self, call: Call) -> bool:
        """Small whole numbers pass, since "twice" and "a third" give them without a digit."""
        known = figures_in("\n".join([self._told, *(result.content for result in self._found)]))
        made_up = figures_in(" ".join(str(value) for _, value in scalars(call))) - known
        return any(not figure.isdigit() or float(figure) > _LARGEST_IN_WORDS for figure in made_up if figure)

    def is_spelt_out(self, call: Call) -> bool:
        """Whether every value is in the user's message, so that the call depends on no other."""
        return all(terms(str(value)) <= terms(self._transcript.words) for _, value in scalars(call))

    def clues(self, tool: ToolSpec, call: Call, but: str = "") -> set[str]:
        """The user's words that neither the tool nor the call's arguments account for."""
        previous = self._transcript.previous
        said = terms(f"{previous.words if previous else ''} {self._transcript.words}")
        others = [value.text for value in values_of(tool, call) if value.names_something and value.parameter != but]
        return said - identifier_terms(" ".join([tool.name, tool.description, *others]))

    def _singles_out(self, source: Result, clues: set[str]) -> bool:
        """Picking a value out of a result takes a word of the user's, be it in the look-up or in what that found."""
        asked = [str(value) for _, value in scalars(source.call)]
        is_another_day = any(is_a_time(value) and value not in self._told for value in asked)
        return is_another_day or bool(clues & terms(" ".join([*asked, source.content])))

    async def _is_implied(self, value: Value) -> bool:
        what, message = value.parameter.replace("_", " "), request_of(self._transcript, "Message")
        if isinstance(value.given, str) and not value.is_a_time:
            if set() < identifier_terms(value.text) <= value.generic_terms:
                return False
            return await self._judge.agrees(f'{message}\n\nDoes the message say that the {what} is "{value.text}"?')
        # A number or a date may have been worked out, in which case no word of it stands anywhere.
        if self._found and any(map(str.isdigit, self._transcript.words)):
            return True
        return await self._judge.agrees(f"{message}\n\nDoes the message state the exact {what}?")
