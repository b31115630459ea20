"""Token counts and the context length of an external server: its own figures where it gives them."""

import asyncio
import json
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, TypeVar

from cachetools import LRUCache
from pydantic import BaseModel

from odel.errors import ClientError, UpstreamFailed
from odel.wire.llm import FunctionTool, TokenCounts
from odel_gateway.upstream.client import Upstream, payload
from odel_gateway.upstream.estimate import estimated_tokens
from odel_gateway.upstream.external import ExternalCard, as_plain_text
from odel_gateway.upstream.ollama import LoadedModels

Model = TypeVar("Model", bound=BaseModel)

# The least that Ollama, LM Studio and their like start with.
_ASSUMED_CONTEXT_LENGTH = 4096
# What a template says about the use of tools, beside their list.
_TOOL_INSTRUCTION_TOKENS = 128
_REQUESTS_AT_ONCE = 8

# These servers count one text to a request, and each step of a turn asks about the whole history. The keys hold only
# a hash of each text, so that nothing which a user erases stays here.
_counted: LRUCache[Hashable, int] = LRUCache(65_536)


class _Tokens(BaseModel):
    tokens: list[int]


class _Prompt(BaseModel):
    prompt: str


class ExternalCounter:
    def __init__(self, upstream: Upstream, card: ExternalCard) -> None:
        self._upstream = upstream
        self._card = card
        self._has_tokenizer = card.owned_by in ("llamacpp", "vllm")

    async def count(self, texts: list[str], tools: list[FunctionTool]) -> TokenCounts:
        sizes: dict[str, int] = {"": 0}
        waiting = iter(set(texts) - {""})

        async def work() -> None:
            for text in waiting:
                sizes[text] = await self._size_of(text)

        # A task group would wrap a failure, which callers catch by its class.
        for failure in await asyncio.gather(*(work() for _ in range(_REQUESTS_AT_ONCE)), return_exceptions=True):
            if failure:
                raise failure
        return TokenCounts(
            counts=[sizes[text] for text in texts],
            tool_tokens=await self._tool_tokens(tools) if tools else 0,
            context_length=await self._context_length(),
        )

    async def _context_length(self) -> int:
        """A setting cannot raise the server's own, past which Ollama drops history without a word."""
        if self._card.ollama and self._card.context_length is None:
            # Each turn gets a new card, so a restart of Ollama with another length is seen.
            self._card.context_length = await self._ollama_context_length() or 0
        known = filter(None, [self._upstream.endpoint.context_length, self._card.context_length])
        return min(known, default=_ASSUMED_CONTEXT_LENGTH)

    async def _ollama_context_length(self) -> int | None:
        """It follows from Ollama's settings, the model's and the GPU's memory, and is told only for a loaded model.

        A request with no prompt loads the model as the turn would, even if another client had it loaded otherwise.
        """
        upstream, name = self._upstream.at_one_replica(), self._upstream.model or ""
        # A model that cannot be loaded fails in the turn too, with Ollama's reason.
        with suppress(ClientError, UpstreamFailed):
            await upstream.request("POST", "/api/generate", json={"model": name, "stream": False})
            loaded = upstream.contract.parse((await upstream.request("GET", "/api/ps")).content, LoadedModels)
            return loaded.context_length_of(name)
        return None

    async def _tool_tokens(self, tools: list[FunctionTool]) -> int:
        listed = [payload(tool) for tool in tools]
        if self._card.owned_by == "llamacpp":
            # Templates differ widely in how much room they give to the same tools.
            body = {"messages": [{"role": "user", "content": "Hi"}], "tools": listed}
            if rendered := await self._ask("/apply-template", body, _Prompt):
                return await self._size_of(rendered.prompt, is_template=True)
        if not self._has_tokenizer:
            # On JSON, the estimate is high enough to cover the rest.
            return await self._size_of(json.dumps(listed, ensure_ascii=False))
        return await self._size_of(json.dumps(listed, ensure_ascii=False, indent=4)) + _TOOL_INSTRUCTION_TOKENS

    async def _size_of(self, text: str, *, is_template: bool = False) -> int:
        key = (self._upstream.endpoint.url, self._card.id, self._has_tokenizer, len(text), hash(text))
        if (size := _counted.get(key)) is not None:
            return size
        size = await self._tokenized(text, is_template) if self._has_tokenizer else estimated_tokens(text)
        if size is None:
            self._has_tokenizer = False
            return estimated_tokens(text)
        _counted[key] = size
        return size

    async def _tokenized(self, text: str, is_template: bool) -> int | None:
        sent = text if is_template else as_plain_text(text)
        body = {"content": sent} if self._card.owned_by == "llamacpp" else {"prompt": sent, "add_special_tokens": False}
        answer = await self._ask("/tokenize", body, _Tokens)
        return len(answer.tokens) if answer else None

    async def _ask(self, path: str, body: dict[str, Any], answer: type[Model]) -> Model | None:
        """None if the route is closed, as by a proxy that passes only /v1."""
        with suppress(ClientError, UpstreamFailed):
            response = await self._upstream.request("POST", path, json={"model": self._upstream.model, **body})
            return self._upstream.contract.parse(response.content, answer)
        return None
