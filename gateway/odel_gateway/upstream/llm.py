from collections.abc import AsyncGenerator, Callable, Hashable, Sequence
from contextlib import aclosing
from typing import Any

from httpx_sse import ServerSentEvent

from odel.errors import ClientError
from odel.wire.events import NoticeEvent
from odel.wire.llm import (
    MOST_TOOLS,
    ChunkChoice,
    CompletionChunk,
    CompletionRequest,
    FunctionTool,
    Message,
    NamedSchema,
    ResponseFormat,
    StreamOptions,
    TokenCounts,
    TokenizeRequest,
)
from odel_gateway.core.driver import ToolSpec
from odel_gateway.upstream.client import Upstream, payload
from odel_gateway.upstream.external import adapted

REASONING_EFFORT = "medium"
"""Asked of a backend that is declared to reason, and of no other."""

# Low for English, so that an estimate errs towards a prompt that fits.
_BYTES_PER_TOKEN = 3
# Ollama's default, which it does not report.
_ASSUMED_CONTEXT_LENGTH = 4096


class Llm:
    def __init__(self, upstream: Upstream, *, guided: bool = False) -> None:
        self.upstream = upstream
        self._guided = guided

    @property
    def native_tools(self) -> bool:
        driver = self.upstream.endpoint.driver
        return not self._guided and (self.upstream.pool.native_tools if driver == "auto" else driver == "native")

    async def suited_to(self, tools: Sequence[ToolSpec]) -> "Llm":
        """Guided, if the tools would crowd out the conversation, or the service cannot hold calls to one's schema.

        That driver lists only a line of each tool, and needs a schema only when its tool is called.
        """
        if not self.native_tools or all(tool.built_in for tool in tools):
            return self
        if len(tools) > MOST_TOOLS:
            return Llm(self.upstream, guided=True)
        try:
            counted = await self.count([], tools)
        except ClientError:
            return Llm(self.upstream, guided=True)
        is_crowded = self.upstream.endpoint.driver == "auto" and counted.tool_tokens > counted.context_length // 2
        return Llm(self.upstream, guided=is_crowded)

    def for_conversation(self, *identity: Hashable) -> "Llm":
        """It stays with one replica, whose cache holds its prompt."""
        return Llm(self.upstream.kept_together(identity))

    def unhonoured(self, request: CompletionRequest) -> list[NoticeEvent]:
        card = self.upstream.external
        if card is None or card.repeat_penalty_field or request.repeat_penalty is None:
            return []
        message = f"The {self.upstream.name} service takes no repeat_penalty. Set it in that server's own settings."
        return [NoticeEvent(code="parameter_ignored", message=message)]

    async def stream(
        self, request: CompletionRequest, start_over: Callable[[], bool] | None = None
    ) -> AsyncGenerator[CompletionChunk, None]:
        """Unless `start_over` says otherwise, another replica takes over only before the first text."""
        streaming = {"model": self.upstream.model, "stream": True, "stream_options": StreamOptions(include_usage=True)}
        effort = request.reasoning_effort if self.upstream.endpoint.reasons else None
        request, card = request.model_copy(update=streaming | {"reasoning_effort": effort}), self.upstream.external
        body, silent = adapted(request, card) if card else payload(request), True
        stream = self.upstream.stream("/v1/chat/completions", _is_last, start_over or (lambda: silent), json=body)
        async with aclosing(stream) as events:
            async for event in events:
                if not _is_last(event):
                    chunk = self.upstream.contract.parse(event.data, CompletionChunk)
                    silent = silent and not any(map(_says_something, chunk.choices))
                    yield chunk

    async def short_answer(
        self, messages: list[Message], schema: dict[str, Any] | None, max_tokens: int
    ) -> AsyncGenerator[str, None]:
        """The likeliest one, with no reasoning, as the text so far after each token."""
        form = ResponseFormat(type="json_schema", json_schema=NamedSchema(schema=schema)) if schema else None
        request = CompletionRequest(
            messages=messages, response_format=form, temperature=0, max_tokens=max_tokens, reasoning_effort="none"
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

    async def read(self, messages: list[Message], tools: list[FunctionTool] | None = None) -> None:
        """Put a prompt into the engine's prefix cache."""
        request = CompletionRequest(messages=messages, tools=tools, max_tokens=1, reasoning_effort=REASONING_EFFORT)
        async for _ in self.stream(request):
            pass

    async def count(self, texts: list[str], tools: Sequence[ToolSpec] = ()) -> TokenCounts:
        """Tools take room only in a native prompt."""
        listed = [tool.as_openai() for tool in tools if self.native_tools]
        card = self.upstream.external
        if card is None:
            return await self.upstream.post(
                "/tokenize", TokenizeRequest(texts=texts, tools=listed or None), TokenCounts
            )
        return TokenCounts(
            counts=list(map(_estimate, texts)),
            tool_tokens=sum(_estimate(tool.model_dump_json()) for tool in listed),
            context_length=self.upstream.endpoint.context_length or card.context_length or _ASSUMED_CONTEXT_LENGTH,
        )


def _estimate(text: str) -> int:
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def _says_something(choice: ChunkChoice) -> bool:
    return bool(choice.delta.content or choice.delta.reasoning_content or choice.delta.tool_calls)


def _is_last(event: ServerSentEvent) -> bool:
    return event.data == "[DONE]"
