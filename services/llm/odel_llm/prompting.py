"""From messages to token ids, whatever order of roles the model's template insists on."""

import threading
from collections.abc import Sequence
from typing import cast

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from odel.errors import InvalidInput, TooLarge, Unavailable, first_line
from odel.wire.common import MOST_CHARACTERS
from odel.wire.llm import Message

Chat = list[dict[str, str]]


def repair_history(messages: Sequence[Message], *, system_role: bool) -> Chat:
    """The same text as an optional system message, then user and assistant in turn, from user to user.

    Gemma's templates raise on anything else. Later messages never change how earlier, answered ones are rendered,
    except a late system message, so the prefix cache holds.
    """
    spoken = [message for message in messages if message.text.strip()]
    system = [message.text for message in spoken if message.role in ("system", "developer")]
    dialogue = [(message.role, message.text) for message in spoken if message.role in ("user", "assistant")]
    if not dialogue or dialogue[0][0] != "user":
        dialogue.insert(0, ("user", "Hello."))
    if dialogue[-1][0] != "user":
        dialogue.append(("user", "Continue."))
    chat: Chat = []
    for role, text in [*(("system" if system_role else "user", text) for text in system), *dialogue]:
        if chat and chat[-1]["role"] == role:
            chat[-1]["content"] += f"\n\n{text}"
        else:
            chat.append({"role": role, "content": text})
    return chat


class Prompter:
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        if not tokenizer.chat_template:
            raise Unavailable("The model has no chat template. Set ODEL_LLM_MODEL to an instruction-tuned model.")
        self._tokenizer = tokenizer
        # Encoding sets options on the tokenizer, and one of them decides whether text can become control tokens.
        self._lock = threading.Lock()
        self._system_role = self._accepts_system_role()

    def encode(self, messages: Sequence[Message]) -> list[int]:
        _check_length(sum(len(message.text) for message in messages), "messages")
        try:
            return self._render(repair_history(messages, system_role=self._system_role))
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

    def _render(self, chat: Chat, *, for_reply: bool = True) -> list[int]:
        with self._lock:
            ids = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=for_reply, return_dict=False, sanitize_control_tokens=True
            )
        return cast(list[int], ids)


def _check_length(characters: int, param: str) -> None:
    """Before tokenising, which takes a hundred times the text's size in memory."""
    if characters > MOST_CHARACTERS:
        message = f"The text is over {MOST_CHARACTERS:,} characters. Shorten it."
        raise TooLarge(message, code="context_length_exceeded", param=param)
