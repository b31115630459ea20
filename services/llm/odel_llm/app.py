import asyncio
from functools import partial
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request, Response

from odel.serving.app import create_service_app
from odel.serving.completions import completion_response
from odel.serving.jobs import JobQueue
from odel.serving.loading import Loader, ModelSlot, deferred
from odel.wire.llm import CompletionRequest, TokenCounts, TokenizeRequest
from odel_llm.settings import LlmSettings

if TYPE_CHECKING:
    from odel_llm.chat_model import ChatModel


def create_app(settings: LlmSettings | None = None, load: "Loader[ChatModel] | None" = None) -> FastAPI:
    settings = settings or LlmSettings()
    slot = ModelSlot("llm", load or deferred("odel_llm.loader", settings))
    queue = JobQueue("llm", slots=settings.max_streams, max_waiting=settings.max_waiting)
    app = create_service_app(settings.shared, slot, queue)

    @app.post("/v1/chat/completions")
    async def complete(body: CompletionRequest, request: Request) -> Response:
        loaded = slot.get()
        generation = await asyncio.to_thread(loaded.backend.prepare, body)
        job = queue.submit(request, partial(loaded.backend.complete, generation, body))
        return await completion_response(body, loaded.model, job)

    @app.post("/tokenize")
    def tokenize(body: TokenizeRequest) -> TokenCounts:
        model = slot.get().backend
        counts, tool_tokens = model.prompter.count(body.texts), model.count_tools(body.tools or ())
        return TokenCounts(counts=counts, context_length=model.context_length, tool_tokens=tool_tokens)

    return app
