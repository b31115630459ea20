"""From messages and tools to token ids, whatever order of roles the model's template insists on."""

import json
import threading
from collections.abc import Iterator, Sequence
from typing import Any, cast

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from odel.errors import InvalidInput, TooLarge, Unavailable, first_line
from odel.wire.common import MOST_CHARACTERS
from odel.wire.llm import FunctionTool, Message, ToolCall
from odel_llm.families import FAMILIES, Family

Chat = list[dict[str, Any]]

# Some templates list the tools and yet drop the calls of earlier messages. This goes before such a template and writes
# them into the content, since only the template itself can write the control tokens that they need.
_CALLS_AS_CONTENT = """
{%- set written = namespace(messages=[]) %}
{%- for message in messages %}
{%- set content %}{{ message.content }}
{{- INSTRUCTION if tools and loop.first and message.role == 'system' else '' }}
{%- for call in message.tool_calls or [] %}
{{- (OPENING if loop.first else BETWEEN) ~ HEAD.replace('NAME', call.function.name) }}
{{- call.function.arguments | tojson ~ TAIL ~ (AFTER if loop.last else '') }}
{%- endfor %}
{%- endset %}
{%- set written.messages = written.messages + [{'role': message.role, 'content': content}] %}
{%- endfor %}
{%- set messages = written.messages -%}
"""


def repair_history(messages: Sequence[Message], *, system_role: bool, late_system: bool = False) -> Chat:
    """The same text as optional system messages, then user and assistant in turn, ending with the user or a result.

    Gemma's templates raise on anything else. Later messages never change how earlier, answered ones are rendered,
    except a late system message, so the prefix cache holds.
    """
    spoken = [message for message in messages if message.text.strip() or message.tool_calls or message.role == "tool"]
    system = [message.text for message in spoken if message.role in ("system", "developer")]
    dialogue = [_entry(message) for message in spoken if message.role not in ("system", "developer")]
    if not dialogue or dialogue[0]["role"] != "user":
        dialogue.insert(0, {"role": "user", "content": "Hello."})
    if dialogue[-1]["role"] == "assistant":
        dialogue.append({"role": "user", "content": "Continue."})
    apart = {"tool", "system"} if late_system else {"tool"}
    chat: Chat = []
    for entry in [*({"role": "system" if system_role else "user", "content": text} for text in system), *dialogue]:
        if chat and chat[-1]["role"] == entry["role"] and entry["role"] not in apart and "tool_calls" not in chat[-1]:
            chat[-1] |= entry | {"content": "\n\n".join(filter(None, [chat[-1]["content"], entry["content"]]))}
        else:
            chat.append(entry)
    return chat


def _entry(message: Message) -> dict[str, Any]:
    entry: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.tool_calls:
        entry["tool_calls"] = list(map(_with_parsed_arguments, message.tool_calls))
    if message.tool_call_id:
        entry["tool_call_id"] = message.tool_call_id
    return entry


def _with_parsed_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.function.arguments or "{}")
    except ValueError:
        raise InvalidInput(f"The arguments of the call {call.id} are no JSON.", param="messages") from None
    return {"id": call.id, "type": call.type, "function": {"name": call.function.name, "arguments": arguments}}


class Prompter:
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        if not tokenizer.chat_template:
            raise Unavailable("The model has no chat template. Set ODEL_LLM_MODEL to an instruction-tuned model.")
        self._tokenizer = tokenizer
        self._template = tokenizer.get_chat_template()
        # Encoding sets options on the tokenizer, and one of them decides whether text can become control tokens.
        self._lock = threading.Lock()
        added = tokenizer.get_added_vocab()
        self.family = next(
            (row for row in FAMILIES.values() if row.opener in added and row.opener in self._template), None
        )
        if self.family and "tool_calls" not in self._template:
            self._template = _calls_as_content(self.family) + self._template
        self._system_role = self._accepts_system_role()

    def encode(
        self, messages: Sequence[Message], tools: Sequence[FunctionTool] = (), *, reasoning: bool = False
    ) -> list[int]:
        family = self.family
        if not family and (tools or any(message.tool_calls or message.role == "tool" for message in messages)):
            raise InvalidInput("This model has no tool format. Ask the gateway's /v1, which guides it.", param="tools")
        listed = [tool.model_dump(exclude_none=True) for tool in tools]
        chat = repair_history(messages, system_role=self._system_role, late_system=bool(family and family.late_system))
        _check_length(sum(len(text) for text in _texts([chat, listed], keys=False)), "messages")
        self._check_keys([listed, [entry.get("tool_calls") for entry in chat]])
        try:
            return self._render(chat, tools=listed or None, enable_thinking=reasoning)
        except (TemplateError, ValueError) as error:
            raise InvalidInput(f"The model refuses these messages: {first_line(error)}.", param="messages") from error

    def count(self, texts: Sequence[str]) -> list[int]:
        _check_length(max(map(len, texts), default=0), "texts")
        with self._lock:
            return [len(self._tokenizer.encode(text, add_special_tokens=False, verbose=False)) for text in texts]

    def end_of_turn_token(self) -> int | None:
        """The control token with which the template closes a reply. Gemma 2's settings do not all list it."""
        chat = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
        special = {token for token, added in self._tokenizer.added_tokens_decoder.items() if added.special}
        return next((token for token in reversed(self._render(chat, for_reply=False)) if token in special), None)

    def _accepts_system_role(self) -> bool:
        try:
            self._render([{"role": "system", "content": "a"}, {"role": "user", "content": "b"}])
        except TemplateError:
            return False
        return True

    def _check_keys(self, value: object) -> None:
        """transformers keeps control tokens out of values, but not out of the keys of an object."""
        if keys := "\n".join(set(_texts(value, keys=True))):
            marks = (token for token in self._tokenizer.get_added_vocab() if token.startswith(("<", "[")))
            if mark := next((mark for mark in marks if mark in keys), None):
                raise InvalidInput(f"The name of a parameter holds {mark}, a control token. Rename it.", param="tools")

    def _render(self, chat: Chat, *, for_reply: bool = True, **options: Any) -> list[int]:
        with self._lock:
            ids = self._tokenizer.apply_chat_template(
                chat,
                chat_template=self._template,
                add_generation_prompt=for_reply,
                return_dict=False,
                sanitize_control_tokens=True,
                **options,
            )
        return cast(list[int], ids)


def _calls_as_content(family: Family) -> str:
    parts = {
        "OPENING": family.opener + family.before,
        "BETWEEN": family.between,
        "HEAD": family.head,
        "TAIL": family.tail,
        "AFTER": family.after,
        "INSTRUCTION": family.instruction,
    }
    return "".join(f"{{%- set {name} = {json.dumps(text)} %}}" for name, text in parts.items()) + _CALLS_AS_CONTENT


def _texts(value: object, *, keys: bool) -> Iterator[str]:
    """Every key, or else every string value, at any depth."""
    if isinstance(value, dict):
        yield from value if keys else ()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, keys=keys)
    elif isinstance(value, str) and not keys:
        yield value


def _check_length(characters: int, param: str) -> None:
    """Before tokenising, which takes a hundred times the text's size in memory."""
    if characters > MOST_CHARACTERS:
        message = f"The text is over {MOST_CHARACTERS:,} characters. Shorten it."
        raise TooLarge(message, code="context_length_exceeded", param=param)
