"""Whether a call's arguments come from the conversation. A small model fills a gap with a docstring's example."""

import re
from collections.abc import Iterator, Sequence

from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.calls import Call, Result
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms

_ID = re.compile(r"[#+]?(?=.*\d)(?=.{3})\w+([-/]\w+)*")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(-\d\d)?([T ].*)?|\d\d?:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}")
_WORD_BREAK = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z])")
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
            text = str(value)
            if (
                _has_code(known, text)
                if _is_code(value)
                else not _is_an_id(tool, name, value) or text.casefold() in known.casefold()
            ):
                continue
            # Told a name, the model makes an address of it. The tool may know the name, and cannot know the address.
            if (
                call.arguments.get(name) == value
                and _ADDRESS.fullmatch(text)
                and _has_word(known, local := text.partition("@")[0])
            ):
                call.arguments[name] = local
            elif name in tool.parameters.get("required", []):
                return name
            else:
                call.arguments.pop(name, None)
        return None

    def is_spelt_out(self, call: Call) -> bool:
        """Whether every value is in the user's message, so that the call depends on no other."""
        said = terms(self._transcript.words)
        return all(terms(str(value)) <= said for _, value in _values(call))

    def vague(self, tool: ToolSpec, call: Call, *, strictly: bool) -> str | None:
        """For a look-up: a required word that stands nowhere and, unless `strictly`, comes from the tool's own text."""
        known = [self._told, *(result.content for result in self._found)]
        described = terms(str(tool.parameters["properties"]))
        for name, value, own_words in _names(tool, call):
            is_word = (
                isinstance(value, str) and value.replace(" ", "").replace("_", "").isalpha() and not value.isupper()
            )
            if is_word and not any(_mentions(text, value, own_words) for text in known):
                if strictly or terms(str(value).replace("_", " ")) <= own_words | described:
                    return name
        return None

    def clues(self, tool: ToolSpec, call: Call, but: str = "") -> set[str]:
        """The user's words that neither the tool nor the call's arguments account for."""
        previous = self._transcript.previous
        said = terms(f"{previous.words if previous else ''} {self._transcript.words}")
        others = [str(value) for name, value, _ in _names(tool, call) if name != but]
        return said - terms(" ".join([tool.name, tool.description, *others]).replace("_", " "))

    async def unstated(self, tool: ToolSpec, call: Call, *, alone: bool) -> str | None:
        """For an action: a required argument that the model chose by itself. `alone`: it picked just one."""
        for name, value, own_words in _names(tool, call):
            if _mentions(self._told, value, own_words):
                continue
            if sources := [result for result in self._found if _mentions(result.content, value, own_words)]:
                if alone and not any(self._singles_out(source, self.clues(tool, call, name)) for source in sources):
                    return name
            elif not await self._is_implied(name, value, own_words):
                return name
        return None

    def _singles_out(self, source: Result, clues: set[str]) -> bool:
        """Picking a value out of a result takes a word of the user's, be it in the look-up or in what that found."""
        asked = [str(value) for _, value in _values(source.call)]
        is_another_day = any(_DATE_OR_TIME.fullmatch(value) and value not in self._told for value in asked)
        return is_another_day or bool(clues & terms(" ".join([*asked, source.content])))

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


def names_a_subject(transcript: Transcript, tools: Sequence[ToolSpec]) -> bool:
    """Whether the message has the last word of the name of an operator's tool, which is as a rule what that works on."""
    subjects = (_WORD_BREAK.split(tool.name)[-1] for tool in tools if not tool.built_in)
    return bool(terms(" ".join(subjects)) & terms(transcript.words))


def _is_an_id(tool: ToolSpec, name: str, value: object) -> bool:
    return (
        _WORD_BREAK.split(name)[-1].lower() == "id" and isinstance(value, str) and not _is_a_switch(tool, name, value)
    )


def _has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w@.]){re.escape(word)}(?![\w@])", text, re.IGNORECASE) is not None


def _values(call: Call) -> Iterator[tuple[str, object]]:
    for name, value in call.arguments.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                yield name, item


def _names(tool: ToolSpec, call: Call) -> Iterator[tuple[str, object, set[str]]]:
    """The required values that name something, each with the words that would not: "my order" names no order."""
    for name, value in _values(call):
        is_free = len(str(value)) > _LONGEST_VALUE or len(str(value).split()) > _MOST_WORDS_IN_A_NAME
        if name in tool.parameters.get("required", []) and not is_free and not _is_a_switch(tool, name, value):
            yield name, value, terms(f"{tool.name} {name} user".replace("_", " "))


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
