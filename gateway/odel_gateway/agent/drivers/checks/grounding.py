"""Whether a call's arguments come from the conversation. A small model fills a gap with a docstring's example."""

import re
from collections.abc import Iterator

from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms

_ID = re.compile(r"[#+]?(?=.*\d)(?=.{3})\w+([-/]\w+)*")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(-\d\d)?([T ].*)?|\d\d?:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}")
_NUMBER = re.compile(r"\d+")
_GROUPING = re.compile(r"(?<=\d)[ ,.()/-]{1,2}(?=\d)")
_LONGEST_UNGROUPED = 3
# A value of more words is a text that the model composed, and names nothing.
_MOST_WORDS_IN_A_NAME = 3
_MOST_OPTIONS_OF_A_SWITCH = 3
_LONGEST_VALUE = 200


class Grounds:
    """All that the user, the operator and the tools have said."""

    def __init__(self, transcript: Transcript, judge: Judge) -> None:
        self._transcript = transcript
        self._judge = judge
        self._told = "\n".join(message.text for message in transcript.opening)
        self._found = [result for result in transcript.results if result.status == "ok"]

    def drop_invented(self, tool: ToolSpec, call: Call) -> str | None:
        """Take out an optional id or address that stands nowhere. Returns a required one."""
        known = "\n".join([self._told, *(result.content for result in self._transcript.results if result.ran)])
        for name, value in list(_values(call)):
            if _is_code(value) and not _has_code(known, str(value)):
                if name in tool.parameters.get("required", []):
                    return name
                call.arguments.pop(name, None)
        return None

    def is_spelt_out(self, call: Call) -> bool:
        """Whether every value is in the user's message, so that the call depends on no other."""
        said = terms(self._transcript.words)
        return all(terms(str(value)) <= said for _, value in _values(call))

    async def unstated(self, tool: ToolSpec, call: Call, *, alone: bool) -> str | None:
        """For an action: a required argument that the model chose by itself. `alone`: it did not act on all there are."""
        for name, value in _values(call):
            text = str(value)
            is_free = len(text) > _LONGEST_VALUE or len(text.split()) > _MOST_WORDS_IN_A_NAME
            if is_free or name not in tool.parameters.get("required", []) or _is_a_switch(tool, name, value):
                continue
            # "My order" is in the message, and yet names none.
            own_words = terms(f"{tool.name} {name}".replace("_", " "))
            if _mentions(self._told, value, own_words):
                continue
            if sources := [result for result in self._found if _mentions(result.content, value, own_words)]:
                if alone and not self._singles_out(tool, sources):
                    return name
            elif not await self._is_implied(name, value, own_words):
                return name
        return None

    def _singles_out(self, tool: ToolSpec, sources: list[Result]) -> bool:
        """Picking one entry from a list takes a word of the user's, be it in the look-up or in the entry."""
        previous = self._transcript.previous
        said = terms(f"{previous.words if previous else ''} {self._transcript.words}")
        said -= terms(f"{tool.name.replace('_', ' ')} {tool.description}")
        return any(result.call.arguments or said & terms(result.content) for result in sources)

    async def _is_implied(self, name: str, value: object, own_words: set[str]) -> bool:
        what, message = name.replace("_", " "), request_of(self._transcript, "Message")
        if isinstance(value, str) and not _DATE_OR_TIME.fullmatch(value):
            is_placeholder = bool(terms(value.replace("_", " "))) and terms(value.replace("_", " ")) <= own_words
            question = f'{message}\n\nDoes the message say that the {what} is "{value}"?'
            return not is_placeholder and await self._judge.agrees(question)
        # A number or a date may have been worked out, in which case no word of it stands anywhere.
        if self._found and _NUMBER.search(self._transcript.words):
            return True
        return await self._judge.agrees(f"{message}\n\nDoes the message state the exact {what}?")


def _values(call: Call) -> Iterator[tuple[str, object]]:
    for name, value in call.arguments.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                yield name, item


def _mentions(text: str, value: object, own_words: set[str]) -> bool:
    if _is_code(value):
        return _has_code(text, str(value))
    if _DATE_OR_TIME.fullmatch(str(value)):
        return str(value) in text
    return bool((terms(str(value).replace("_", " ")) - own_words) & terms(text))


def _is_code(value: object) -> bool:
    if not isinstance(value, str) or len(value) > _LONGEST_VALUE or _DATE_OR_TIME.fullmatch(value):
        return False
    return bool(_ADDRESS.fullmatch(value) or _ID.fullmatch(value))


def _has_code(text: str, code: str) -> bool:
    """People leave out an id's letters, and group a telephone number as they like."""
    if _ADDRESS.fullmatch(code):
        return code.casefold() in text.casefold()
    numbers = _NUMBER.findall(code)
    if {number.lstrip("0") for number in numbers} <= {number.lstrip("0") for number in _NUMBER.findall(text)}:
        return True
    return len("".join(numbers)) > _LONGEST_UNGROUPED and "".join(numbers) in _GROUPING.sub("", text)


def _is_a_switch(tool: ToolSpec, name: str, value: object) -> bool:
    schema = tool.parameters["properties"].get(name)
    options = schema.get("enum", ()) if isinstance(schema, dict) else ()
    return isinstance(value, bool) or 0 < len(options) <= _MOST_OPTIONS_OF_A_SWITCH
