"""Finding out whether an OpenAI-compatible server has the model that was asked for, and what that model can do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx
from pydantic import AliasPath, BaseModel, Field, ValidationError

from odel.wire.common import ServiceHealth
from odel_gateway.upstream.contract import Contract
from odel_gateway.upstream.external import ExternalCard
from odel_gateway.upstream.ollama import OllamaModel, same_model

_MOST_NAMES = 20


class _Models(BaseModel):
    data: list[ExternalCard] | None
    """Ollama gives null until a model has been pulled."""


class _LlamaProperties(BaseModel):
    lists_tools: bool = Field(validation_alias=AliasPath("chat_template_caps", "supports_tools"))
    writes_calls: bool = Field(True, validation_alias=AliasPath("chat_template_caps", "supports_tool_calls"))


class Inspector:
    def __init__(
        self, send: Callable[..., Awaitable[httpx.Response]], model: str | None, contract: Contract, patience_s: float
    ) -> None:
        self._send = send
        self._model = model
        self._contract = contract
        self._patience_s = patience_s
        self._accepted_beside: set[str | None] | None = None
        """The names that the server listed when it took one that is not among them."""
        self._shown: tuple[tuple[object, ...], OllamaModel | None] | None = None

    async def inspect(self) -> tuple[ServiceHealth, ExternalCard]:
        """External servers differ in their health routes, but all list their models."""
        answer = self._contract.checked(await self._send("GET", "/v1/models"))
        cards = self._contract.parse(answer.content, _Models).data or []
        named = [card for card in cards if self._model and same_model(card.id, self._model)]
        card = next(iter(named + cards), ExternalCard())
        # Servers for sound and pictures often take names that they do not list, and have no cheap way to be asked.
        if self._contract.is_for_chat:
            if self._model and not named and not await self._takes_unlisted_name(cards):
                return self._unavailable(f"It has no model '{self._model}'.", cards), card
            # vLLM serves one model, and lists its other names and its adapters after it.
            if not self._model and (not cards or (len(cards) > 1 and card.owned_by != "vllm")):
                return self._unavailable("No model is named.", cards), card
            if self._model and not named and len(cards) > 1:
                card = ExternalCard(id=self._model, owned_by=card.owned_by)
            if card.owned_by not in ("llamacpp", "vllm"):
                card.ollama = await self._ollama_model(card)
            if card.ollama and card.ollama.lacks("completion"):
                return self._unavailable(f"'{card.id}' is no chat model.", cards), card
        native = card.owned_by == "llamacpp" and await self._template_takes_tools()
        return ServiceHealth(status="ready", model=self._model or card.id, native_tools=native), card

    def _unavailable(self, cause: str, cards: list[ExternalCard]) -> ServiceHealth:
        names = ", ".join(str(card.id) for card in cards[:_MOST_NAMES])
        more = f" and {len(cards) - _MOST_NAMES} more" if len(cards) > _MOST_NAMES else ""
        stock = f"It has {names}{more}. Name a chat model" if cards else "It lists none. Install one, and name it"
        return ServiceHealth(status="unavailable", detail=f"{cause} {stock} in {self._contract.env_prefix}MODEL.")

    async def _takes_unlisted_name(self, cards: list[ExternalCard]) -> bool:
        """llama-server takes any name, and proxies have aliases, so only a request can tell. It asks for one token."""
        names = {card.id for card in cards}
        if names != self._accepted_beside:
            body = {"model": self._model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
            # A refusal comes at once, so a server that takes its time is at work on the request.
            with suppress(TimeoutError):
                async with asyncio.timeout(self._patience_s / 2):
                    answer = await self._send("POST", "/v1/chat/completions", json=body)
                if answer.status_code == 404 or (answer.status_code in (400, 422) and str(self._model) in answer.text):
                    return False
            self._accepted_beside = names
        return True

    async def _ollama_model(self, card: ExternalCard) -> OllamaModel | None:
        """None for any other server. Ollama reads the model's file to answer, so it is asked once for each version."""
        version = (card.id, card.created)
        if self._shown is None or self._shown[0] != version:
            answer, model = await self._send("POST", "/api/show", json={"model": self._model or card.id}), None
            with suppress(ValidationError):
                model = OllamaModel.model_validate_json(answer.content)
            if answer.is_server_error:
                return None
            self._shown = version, model
        return self._shown[1]

    async def _template_takes_tools(self) -> bool:
        """llama-server drops `tools` if the template has no place for them, and parses no call if it shows none."""
        answer = await self._send("GET", "/props")
        with suppress(ValidationError):
            properties = _LlamaProperties.model_validate_json(answer.content)
            return properties.lists_tools and properties.writes_calls
        return False
