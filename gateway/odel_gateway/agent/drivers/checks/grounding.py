"""Whether a call's arguments come from the conversation. A small model fills a gap with a docstring's example."""

import re
from collections.abc import Iterator

from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import ask_yes_no

_CODE = re.compile(r"[#+]?(?=.*\d)\w+([-_/]\w+)*")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(-\d\d)?([T ].*)?|\d\d?:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}")
_NUMBER = re.compile(r"\d+")
# A value of more words is a text that the model composed, and names nothing.
_MOST_WORDS_IN_A_NAME = 3
_MOST_OPTIONS_OF_A_SWITCH = 3


class Grounds:
    """All that the user, the operator and the tools have said."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._told = "\n".join(message.text for message in transcript.opening)
        self._found = [result for result in transcript.results if result.status == "ok"]
        self._all = "\n".join([self._told, *(result.content for result in self._found)])

    def invented_codes(self, call: Call) -> list[str]:
        """The arguments that hold an id or an address which stands nowhere."""
        return [name for name, value in _values(call) if _is_code(value) and not _has_code(self._all, value)]

    def is_spelt_out(self, call: Call) -> bool:
        """Whether every value is in the user's message, so that the call depends on no other."""
        said = terms(self._transcript.words)
        return all(terms(str(value)) <= said for _, value in _values(call))

    async def unstated(self, llm: Llm, tool: ToolSpec, call: Call, *, alone: bool) -> str | None:
        """For an action: a required argument that the model chose by itself."""
        for name, value in _values(call):
            if name not in tool.parameters.get("required", []) or _is_a_switch(tool, name, value):
                continue
            text, own_words = str(value), terms(f"{tool.name} {name}".replace("_", " "))
            if len(text.split()) > _MOST_WORDS_IN_A_NAME or (terms(text) - own_words) & terms(self._told):
                continue
            if _has_code(self._told, text) if _is_code(value) else False:
                continue
            if sources := [each for each in self._found if terms(text) & terms(each.content)]:
                if alone and not self._singles_out(tool, sources):
                    return name
            elif not (terms(text) - own_words or not terms(text) & own_words) or not await self._is_implied(
                llm, name, value
            ):
                return name
        return None

    def _singles_out(self, tool: ToolSpec, sources: list[Result]) -> bool:
        """Picking one entry from a list takes a word of the user's, be it in the look-up or in the entry."""
        said = terms(self._told_by_user()) - terms(f"{tool.name.replace('_', ' ')} {tool.description}")
        return any(each.call.arguments or said & terms(each.content) for each in sources)

    def _told_by_user(self) -> str:
        previous = self._transcript.previous
        return f"{previous.words if previous else ''} {self._transcript.words}"

    async def _is_implied(self, llm: Llm, name: str, value: object) -> bool:
        # What a result gave may have been worked into a sum or a date, which no word of it would show.
        if self._found and (not isinstance(value, str) or _DATE_OR_TIME.fullmatch(value)):
            return True
        what = name.replace("_", " ")
        question = f'Does the message say that the {what} is "{value}"?'
        if not isinstance(value, str) or _DATE_OR_TIME.fullmatch(value):
            question = f"Does the message say what the {what} is?"
        return await ask_yes_no(llm, f"{request_of(self._transcript, 'Message')}\n\n{question}") is not False


def _values(call: Call) -> Iterator[tuple[str, object]]:
    for name, value in call.arguments.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                yield name, item


def _is_code(value: object) -> bool:
    if not isinstance(value, str) or _DATE_OR_TIME.fullmatch(value):
        return False
    return bool(_ADDRESS.fullmatch(value) or (_CODE.fullmatch(value) and len(value) > 2))


def _has_code(text: str, code: str) -> bool:
    """People leave out an id's letters, and group a telephone number as they like."""
    if _ADDRESS.fullmatch(code):
        return code.casefold() in text.casefold()
    numbers = [number.lstrip("0") for number in _NUMBER.findall(code)]
    joined = "".join(_NUMBER.findall(code))
    ungrouped = re.sub(r"(?<=\d)[ ,.()/-]{1,2}(?=\d)", "", text)
    return set(numbers) <= {number.lstrip("0") for number in _NUMBER.findall(text)} or (
        len(joined) > 3 and joined in ungrouped
    )


def _is_a_switch(tool: ToolSpec, name: str, value: object) -> bool:
    schema = tool.parameters["properties"].get(name)
    options = schema.get("enum", ()) if isinstance(schema, dict) else ()
    return isinstance(value, bool) or 0 < len(options) <= _MOST_OPTIONS_OF_A_SWITCH
