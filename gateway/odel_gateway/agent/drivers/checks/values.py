"""The kinds of value in a call's arguments, and whether a text holds one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from odel_gateway.core.calls import Call
from odel_gateway.core.driver import ToolSpec
from odel_gateway.text.terms import terms

# Three characters or more with a digit among them, but not a number with its unit.
_CODE = re.compile(r"(?!\d+[a-z]{1,3}$)[#+]?(?=.*\d)(?=.{3})\w+([-/]\w+)*")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(-\d\d)?([T ].*)?|\d\d?:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}")
_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d(?!\d)")
_WORD_BREAK = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z])")
_NUMBER = re.compile(r"\d+")
_FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_GROUPING = re.compile(r"(?<=\d)[ ,.()/-]{1,2}(?=\d)")
_LONGEST_UNGROUPED = 3
# A longer value is a text that the model composed, and names nothing.
_MOST_WORDS, _MOST_CHARACTERS = 3, 200
_MOST_OPTIONS_OF_A_SWITCH = 3


def last_word(identifier: str) -> str:
    return _WORD_BREAK.split(identifier)[-1].lower()


def identifier_terms(text: str) -> set[str]:
    return terms(text.replace("_", " "))


@dataclass(frozen=True)
class Value:
    """An argument, or one item of a list."""

    tool: ToolSpec
    parameter: str
    given: str | int | float

    @property
    def text(self) -> str:
        return str(self.given)

    @property
    def is_required(self) -> bool:
        return self.parameter in self.tool.parameters.get("required", [])

    @property
    def names_something(self) -> bool:
        is_short = len(self.text) <= _MOST_CHARACTERS and len(self.text.split()) <= _MOST_WORDS
        return self.is_required and is_short and not self._is_a_switch

    @property
    def is_a_time(self) -> bool:
        return is_a_time(self.text)

    @property
    def is_an_address(self) -> bool:
        return len(self.text) <= _MOST_CHARACTERS and bool(_ADDRESS.fullmatch(self.text))

    @property
    def is_an_id(self) -> bool:
        """Such a value cannot be worked out or translated, so it must stand somewhere."""
        is_named_so = isinstance(self.given, str) and last_word(self.parameter) == "id" and not self._is_a_switch
        return self._is_a_code or is_named_so

    @property
    def is_unlike_its_example(self) -> bool:
        """Whether the tool shows an id with digits, and this is only what the user calls the thing."""
        schema = self.tool.parameters["properties"].get(self.parameter)
        description = schema.get("description", "") if isinstance(schema, dict) else ""
        return not _NUMBER.search(self.text) and any(_CODE.fullmatch(word.strip(".,")) for word in description.split())

    @property
    def is_words(self) -> bool:
        return self.text.replace(" ", "").replace("_", "").isalpha() and not self.text.isupper()

    @property
    def generic_terms(self) -> set[str]:
        """Those that single nothing out: "my order" names no order."""
        return identifier_terms(f"{self.tool.name} {self.parameter} user")

    def stands_in(self, text: str) -> bool:
        return _has_code(text, self.text) if self._is_a_code else self.text.casefold() in text.casefold()

    def is_mentioned_in(self, text: str) -> bool:
        if self._is_a_code or self.is_a_time:
            return self.stands_in(text)
        return bool((identifier_terms(self.text) - self.generic_terms) & terms(_ISO_DATE.sub("", text)))

    @property
    def _is_a_code(self) -> bool:
        if not isinstance(self.given, str) or len(self.text) > _MOST_CHARACTERS or self.is_a_time:
            return False
        return self.is_an_address or bool(_CODE.fullmatch(self.text))

    @property
    def _is_a_switch(self) -> bool:
        schema = self.tool.parameters["properties"].get(self.parameter)
        options = schema.get("enum", ()) if isinstance(schema, dict) else ()
        return isinstance(self.given, bool) or 0 < len(options) <= _MOST_OPTIONS_OF_A_SWITCH


def values_of(tool: ToolSpec, call: Call) -> list[Value]:
    return [Value(tool, name, item) for name, item in scalars(call)]


def scalars(call: Call) -> Iterator[tuple[str, str | int | float]]:
    for name, value in call.arguments.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                yield name, item


def is_a_time(text: str) -> bool:
    return bool(_DATE_OR_TIME.fullmatch(text))


def dates_in(text: str) -> set[str]:
    return set(_ISO_DATE.findall(text))


def figures_in(text: str) -> set[str]:
    figures = (figure.replace(",", "") for figure in _FIGURE.findall(_ISO_DATE.sub("", text)))
    return {(figure.rstrip("0").rstrip(".") if "." in figure else figure).lstrip("0") for figure in figures}


def _has_code(text: str, code: str) -> bool:
    """People leave out an id's letters, and group a telephone number as they like."""
    if "@" in code:
        return code.casefold() in text.casefold()
    numbers, text = _NUMBER.findall(code), _ISO_DATE.sub("", text)
    if {number.lstrip("0") for number in numbers} <= {number.lstrip("0") for number in _NUMBER.findall(text)}:
        return True
    return len("".join(numbers)) > _LONGEST_UNGROUPED and "".join(numbers) in _GROUPING.sub("", text)
