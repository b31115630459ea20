"""How each family of models writes tool calls and reasoning. Supporting another family is one more row here."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Family:
    """A reply's calls read: opener, before, then head, arguments and tail for each with `between` them, then after."""

    opener: str
    """A single token, which also stands in the family's chat template and so identifies it."""
    before: str
    head: str
    """With NAME for the tool's name."""
    tail: str
    between: str
    after: str
    arguments: Literal["json", "gemma"] = "json"
    thought: tuple[str, str] | None = None
    """What reasoning starts and ends with."""
    instruction: str = ""
    """Added to the system message, if the template explains the syntax only where there is none."""
    false_start: str | None = None
    """The token with which a model begins a call when it forgets the opener."""
    late_system: bool = False
    """Whether the template takes further system messages, and puts them after the tools."""


_JSON_HEAD = '{"name": "NAME", "arguments": '

FAMILIES = {
    "Granite 3": Family(
        "<|tool_call|>",
        "[",
        _JSON_HEAD,
        "}",
        ", ",
        "]",
        instruction=" You have the following tools. If a request requires a tool, reply only with <|tool_call|> and a "
        "JSON list of the calls. Otherwise, reply in text.",
        late_system=True,
    ),
    "Gemma 4": Family(
        "<|tool_call>",
        "",
        "call:NAME",
        "",
        "<tool_call|><|tool_call>",
        "<tool_call|>",
        arguments="gemma",
        thought=("<|channel>thought\n", "<channel|>"),
    ),
    "Hermes, as in SmolLM3 and Qwen": Family(
        "<tool_call>",
        "\n",
        _JSON_HEAD,
        "}",
        "\n</tool_call>\n<tool_call>\n",
        "\n</tool_call>",
        thought=("<think>", "</think>"),
        false_start='{"',
    ),
}
