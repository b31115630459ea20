import asyncio
from collections.abc import Callable
from typing import Protocol

from fastapi import FastAPI, Request, Response
from PIL.Image import Image

from odel.data_urls import decode_data_url
from odel.errors import InvalidInput, TooLarge
from odel.pictures import open_picture
from odel.serving.app import create_service_app
from odel.serving.completions import Generated, completion_response
from odel.serving.jobs import JobContext, JobQueue
from odel.serving.loading import Loader, deferred
from odel.serving.on_demand import media_slot
from odel.wire.common import MOST_CHARACTERS
from odel.wire.llm import CompletionRequest
from odel_vision.settings import VisionSettings

MOST_PICTURES = 8
_LONGEST_SIDE = 2048


class Viewer(Protocol):
    def prepare(self, request: CompletionRequest, pictures: list[Image]) -> Callable[[JobContext[str]], Generated]:
        """Refuse the request, or return the work that answers it. `pictures` are in the order of its parts."""
        ...


def create_app(settings: VisionSettings | None = None, load: Loader[Viewer] | None = None) -> FastAPI:
    settings = settings or VisionSettings()
    queue = JobQueue("vision", max_waiting=settings.max_waiting)
    slot = media_slot(settings, load or deferred("odel_vision.transformers_viewer", settings), queue)
    app = create_service_app(settings.shared, slot, queue)

    @app.post("/v1/chat/completions")
    async def complete(body: CompletionRequest, request: Request) -> Response:
        loaded = await slot.use()
        if body.stop or (body.response_format and body.response_format.type != "text"):
            raise InvalidInput("vision honours neither 'stop' nor 'response_format'. Leave them out.")
        if body.tools:
            raise InvalidInput("vision calls no tools. Leave them out.", param="tools")
        work = await asyncio.to_thread(lambda: loaded.backend.prepare(body, _pictures(body)))
        return await completion_response(body, loaded.model, queue.submit(request, work))

    return app


def _pictures(request: CompletionRequest) -> list[Image]:
    urls = [url for message in request.messages for url in message.image_urls]
    if not urls:
        raise InvalidInput("There is no picture to look at. Add an image_url part.", param="messages")
    if sum(len(message.text) for message in request.messages) > MOST_CHARACTERS:
        raise TooLarge(f"The text is over {MOST_CHARACTERS:,} characters. Shorten it.", param="messages")
    if len(urls) > MOST_PICTURES:
        raise TooLarge(f"vision takes {MOST_PICTURES} pictures at a time. Send fewer.", param="messages")
    return [
        open_picture(decode_data_url(url, "image_url"), f"Picture {number}", longest_side=_LONGEST_SIDE)
        for number, url in enumerate(urls, start=1)
    ]
