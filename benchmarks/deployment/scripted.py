"""Services that take a fixed time and no processor: scripted.py llm, or scripted.py imagegen SECONDS"""

import asyncio
import base64
import io
import json
import sys
from collections.abc import AsyncGenerator
from typing import Any

from fastapi import FastAPI, Response
from PIL import Image
from sse_starlette import ServerSentEvent

from odel.serving.app import create_service_app
from odel.serving.jobs import JobContext
from odel.serving.loading import Loaded, ModelSlot
from odel.serving.server import Server, listen
from odel.serving.sse import event_stream, sse
from odel.settings import SharedSettings
from odel.wire.imagegen import GeneratedImage, ImageProgress, ImageRequest
from odel.wire.llm import ChunkChoice, CompletionChunk, CompletionRequest, Delta, TokenCounts, TokenizeRequest
from odel_imagegen.app import create_app as create_imagegen

_STEPS = 4


def order(name: str, words: int, pause_ms: int = 0, *, padding: int = 0, together: int = 1) -> str:
    """A message that tells the scripted llm what to say. It holds its reply until `together` of them are waiting."""
    return f"{name} {words} {pause_ms} {padding} {together}"


def reply_to(message: str) -> list[str]:
    name, words, _, padding, _ = message.split()
    return [f"{name}-{number}{'.' * int(padding)} " for number in range(int(words))]


def create_llm() -> FastAPI:
    """The real service gives each stream a thread, and 500 of those would be the thing measured."""
    app = create_service_app(SharedSettings(), ModelSlot("llm", lambda _: Loaded(None, "scripted", "script")))
    barriers: dict[int, asyncio.Barrier] = {}

    async def pieces(body: CompletionRequest) -> AsyncGenerator[str, None]:
        message = body.messages[-1].text.rpartition("\n")[2]
        if body.response_format and body.response_format.json_schema:
            yield json.dumps(_decision(body.response_format.json_schema.schema_, message))
        elif body.max_tokens != 1:
            pause_ms, _, together = map(int, message.split()[2:])
            await barriers.setdefault(together, asyncio.Barrier(together)).wait()
            for word in reply_to(message):
                await asyncio.sleep(pause_ms / 1000)
                yield word

    @app.post("/v1/chat/completions")
    async def complete(body: CompletionRequest) -> Response:
        async def events() -> AsyncGenerator[ServerSentEvent, None]:
            async for piece in pieces(body):
                yield sse(CompletionChunk(choices=[ChunkChoice(delta=Delta(content=piece))]).model_dump_json())
            yield sse("[DONE]")

        return event_stream(events())

    @app.post("/tokenize")
    async def tokenize(body: TokenizeRequest) -> TokenCounts:
        return TokenCounts(counts=[len(text) // 4 + 1 for text in body.texts], context_length=8192)

    return app


def _decision(schema: dict[str, Any], message: str) -> object:
    if "enum" in schema:
        wanted = ["generate_image"] if "Draw" in message else []
        return next(label for label in [*wanted, "write_reply", schema["enum"][-1]] if label in schema["enum"])
    if "wants" in schema["properties"]:
        return {"wants": ["a picture"]}
    return {name: [] if part["type"] == "array" else "a lion" for name, part in schema["properties"].items()}


class FixedTimePainter:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def paint(self, request: ImageRequest, job: JobContext[ImageProgress]) -> GeneratedImage:
        for step in range(1, _STEPS + 1):
            job.cancelled.wait(self._seconds / _STEPS)
            job.raise_if_cancelled()
            job.emit(ImageProgress(step=step, steps=_STEPS))
        return GeneratedImage(b64_json=base64.b64encode(picture_of(request.seed or 0)).decode(), seed=request.seed)

    def edit(self, request: ImageRequest, original: Image.Image, job: JobContext[ImageProgress]) -> GeneratedImage:
        return self.paint(request, job)


def picture_of(seed: int) -> bytes:
    Image.new("RGB", (64, 64), seed % 2**24).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


if __name__ == "__main__":
    if sys.argv[1] == "llm":
        service = create_llm()
    else:
        service = create_imagegen(load=lambda _: Loaded(FixedTimePainter(float(sys.argv[2])), "scripted", "script"))
    Server(service).run([listen(sys.argv[1])])
