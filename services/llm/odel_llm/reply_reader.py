"""Sorting a model's tokens into reasoning, text and tool calls while they arrive."""

import secrets
from collections.abc import Callable, Sequence

from tokenizers import Tokenizer

from odel.wire.llm import Delta, FunctionDelta, ToolCall, ToolCallDelta
from odel_llm.families import Family
from odel_llm.text_stream import Detokenizer, StopFilter
from odel_llm.tool_calls import whole_calls


class ReplyReader:
    def __init__(
        self,
        tokenizer: Tokenizer,
        family: Family | None,
        tool_names: Sequence[str],
        stop_strings: Sequence[str],
        emit: Callable[[str | Delta], object],
    ) -> None:
        self.text = self.reasoning = ""
        self.calls: list[ToolCall] = []
        self.stops = StopFilter(stop_strings)
        self._tokenizer = tokenizer
        self._family = family
        self._tool_names = tool_names
        self._emit = emit
        self._detokenizer = Detokenizer(tokenizer)
        self._opener = tokenizer.token_to_id(family.opener) if family and tool_names else None
        self._call_tokens: list[int] | None = None
        marks = family.thought if family and family.thought else ()
        self._thought = [tokenizer.encode(mark, add_special_tokens=False).ids for mark in marks]
        self._reasons = False
        self._heading_left = 0

    def feed(self, token: int) -> None:
        if self._call_tokens is not None:
            self._call_tokens.append(token)
            self._send_new_calls(self._call_tokens)
        elif token == self._opener:
            self._call_tokens = []
        elif self._thought and token == self._thought[self._reasons][0]:
            self._heading_left = len(self._thought[self._reasons]) - 1
            self._reasons = not self._reasons
        elif self._heading_left:
            self._heading_left -= 1
        elif self._reasons:
            self.reasoning += (piece := self._detokenizer.feed(token))
            self._emit(Delta(reasoning_content=piece))
        else:
            self._send(self.stops.feed(self._detokenizer.feed(token)))

    def flush(self) -> None:
        self._send(self.stops.flush())

    def _send(self, piece: str) -> None:
        if piece := piece.lstrip() if self.reasoning and not self.text else piece:
            self.text += piece
            self._emit(piece)

    def _send_new_calls(self, tokens: list[int]) -> None:
        """Each in one piece, so that a reply which is cut short holds no half of a call."""
        if self._family and "}" in self._tokenizer.decode(tokens[-1:]):
            written = self._tokenizer.decode(tokens, skip_special_tokens=False)
            for function in whole_calls(self._family, self._tool_names, written)[len(self.calls) :]:
                call = ToolCall(id=f"call_{secrets.token_hex(8)}", function=function)
                part = ToolCallDelta(
                    index=len(self.calls), id=call.id, type=call.type, function=FunctionDelta(**dict(function))
                )
                self.calls.append(call)
                self._emit(Delta(tool_calls=[part]))
