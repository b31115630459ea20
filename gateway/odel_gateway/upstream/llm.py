from collections.abc import AsyncGenerator, Callable, Hashable
from contextlib import aclosing
from typing import Any

from httpx_sse import ServerSentEvent

from odel.wire.events import NoticeEvent
from odel.wire.llm import (
    CompletionChunk,
    CompletionRequest,
    Message,
    NamedSchema,
    ResponseFormat,
    StreamOptions,
    TokenCounts,
    TokenizeRequest,
)
from odel_gateway.upstream.client import Upstream, payload
from odel_gateway.upstream.stand_ins import adapted

# Low for English, so that an estimate errs towards a prompt that fits.
_BYTES_PER_TOKEN = 3
# Ollama's default, which it does not report.
_ASSUMED_CONTEXT_LENGTH = 4096


class Llm:
    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream

    def for_conversation(self, *identity: Hashable) -> "Llm":
        """It stays with one replica, whose cache holds its prompt."""
        return Llm(self.upstream.kept_together(identity))

    def unhonoured(self, request: CompletionRequest) -> list[NoticeEvent]:
        card = self.upstream.stand_in
        if card is None or card.repeat_penalty_field or request.repeat_penalty is None:
            return []
        message = f"The {self.upstream.name} service takes no repeat_penalty. Set it in that server's own settings."
        return [NoticeEvent(code="parameter_ignored", message=message)]

    async def stream(
        self, request: CompletionRequest, start_over: Callable[[], bool] | None = None
    ) -> AsyncGenerator[CompletionChunk, None]:
        """Unless `start_over` says otherwise, another replica takes over only before the first text."""
        streaming = {"model": self.upstream.model, "stream": True, "stream_options": StreamOptions(include_usage=True)}
        request, card = request.model_copy(update=streaming), self.upstream.stand_in
        body, silent = adapted(request, card) if card else payload(request), True
        stream = self.upstream.stream("/v1/chat/completions", _is_last, start_over or (lambda: silent), json=body)
        async with aclosing(stream) as events:
            async for event in events:
                if not _is_last(event):
                    chunk = self.upstream.contract.parse(event.data, CompletionChunk)
                    silent = silent and not chunk.text
                    yield chunk

    async def constrained(
        self, messages: list[Message], schema: dict[str, Any], max_tokens: int
    ) -> AsyncGenerator[str, None]:
        """The likeliest JSON that fits `schema`, as the text so far after each token."""
        response_format = ResponseFormat(type="json_schema", json_schema=NamedSchema(schema=schema))
        request = CompletionRequest(
            messages=messages, response_format=response_format, temperature=0, max_tokens=max_tokens
        )
        text = ""

        def start_over() -> bool:
            nonlocal text
            text = ""
            return True

        async with aclosing(self.stream(request, start_over)) as chunks:
            async for chunk in chunks:
                text += chunk.text
                yield text

    async def read(self, messages: list[Message]) -> None:
        """Put a prompt into the engine's prefix cache."""
        async for _ in self.stream(CompletionRequest(messages=messages, max_tokens=1, temperature=0)):
            pass

    async def count(self, texts: list[str]) -> TokenCounts:
        card = self.upstream.stand_in
        if card is None:
            return await self.upstream.post("/tokenize", TokenizeRequest(texts=texts), TokenCounts)
        return TokenCounts(
            counts=[len(text.encode()) // _BYTES_PER_TOKEN + 1 for text in texts],
            context_length=self.upstream.endpoint.context_length or card.context_length or _ASSUMED_CONTEXT_LENGTH,
        )


def _is_last(event: ServerSentEvent) -> bool:
    return event.data == "[DONE]"
