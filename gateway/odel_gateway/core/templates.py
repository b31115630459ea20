"""How a named agent's inputs become its prompt. Templates are the operator's; what fills them is only ever text."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import jinja2
from jinja2 import meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from odel.errors import BadSetting, first_line

InputKind = Literal["text", "picture"]
MESSAGE, NOW, VALUE = "message", "now", "value"

_JINJA = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Template:
    def __init__(self, source: str, variables: Collection[str], origin: str) -> None:
        """`origin` is the file and the key, with which any complaint begins."""
        self._origin = origin
        try:
            self._template = _JINJA.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise BadSetting(f"{origin}: line {error.lineno}: {first_line(error)}. Correct the template.") from None
        self.uses = meta.find_undeclared_variables(_JINJA.parse(source))
        if unknown := sorted(self.uses - {*variables, NOW}):
            raise BadSetting(f"{origin}: there is no variable '{unknown[0]}'. Use {', '.join([*variables, NOW])}.")

    def render(self, values: Mapping[str, str], now: datetime) -> str:
        try:
            return self._template.render({**values, NOW: now}).strip()
        except Exception as error:
            raise BadSetting(f"{self._origin}: {first_line(error)}. Correct the template.") from error


@dataclass(frozen=True)
class Input:
    kind: InputKind = "text"
    template: Template | None = None
    question: str = ""
    """What vision is asked about a picture. Its answer is the input's value."""
    fixed: str | bytes | None = None


@dataclass(frozen=True)
class Briefing:
    """An agent's templates, with the values that its inputs had when the turn began."""

    inputs: Mapping[str, Input]
    prompt: Template | None
    texts: Mapping[str, str]
    pictures: Mapping[str, str] = field(default_factory=dict)
    """The name of the input, for each file id."""

    def render(self, message: str, descriptions: Mapping[str, str], now: datetime) -> str:
        """An input that has no value yet is empty. A message that the template does not place comes last."""
        values = {**self.texts, **{self.pictures[file_id]: seen for file_id, seen in descriptions.items()}}
        parts = {
            name: spec.template.render({VALUE: values[name]}, now)
            if spec.template and name in values
            else values.get(name, "")
            for name, spec in self.inputs.items()
        }
        if self.prompt is None:
            return "\n\n".join(filter(None, [*parts.values(), message]))
        rest = "" if MESSAGE in self.prompt.uses else message
        return "\n\n".join(filter(None, [self.prompt.render(parts | {MESSAGE: message}, now), rest]))

    def blind(self, now: datetime) -> str:
        """Without what the pictures show, which must not choose a tool."""
        return self.render("", dict.fromkeys(self.pictures, "(a picture)"), now)
