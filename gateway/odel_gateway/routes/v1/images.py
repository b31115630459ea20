"""Whatever `model` names, the picture model that is running draws."""

import base64
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from odel.data_urls import decode_data_url
from odel.large_files import in_memory
from odel.media import identify
from odel.serving.bodies import documented, only_upload, read_json, read_multipart
from odel.serving.disconnects import while_connected
from odel.wire.common import SEED_LIMIT
from odel.wire.imagegen import GeneratedImage, ImageOptions, ImageProgress, ImageRequest
from odel.wire.openai import OpenAiImageRequest
from odel_gateway.access.caller import Caller
from odel_gateway.routes.v1.streams import stream_once_begun
from odel_gateway.state import Asker, Gateway, GatewayState, counted_as_a_turn
from odel_gateway.store.files import NewFile
from odel_gateway.tools.pictures import as_png

router = APIRouter(prefix="/v1/images", tags=["openai"], dependencies=[Depends(counted_as_a_turn)])

Updates = AsyncGenerator[ImageProgress | GeneratedImage, None]


@router.post("/generations", openapi_extra=documented(OpenAiImageRequest))
async def generate(request: Request, gateway: Gateway, caller: Asker) -> Response:
    return await _answer(request, gateway, caller, await read_json(request, OpenAiImageRequest), None)


@router.post("/edits", openapi_extra=documented(multipart=OpenAiImageRequest, files="image"))
async def edit(request: Request, gateway: Gateway, caller: Asker) -> Response:
    """Multipart: one `image`, with the fields of a generation."""
    try:
        body, uploads = await read_multipart(request, OpenAiImageRequest, file_field="image")
        upload = only_upload(uploads, "picture", "image")
        async with in_memory(upload.file) as picture:
            original = await as_png(picture, "image")
    finally:
        await request.close()
    return await _answer(request, gateway, caller, body, original)


async def _answer(
    request: Request, gateway: GatewayState, caller: Caller, body: OpenAiImageRequest, original: bytes | None
) -> Response:
    updates = _draw_all(gateway, body, original)
    if body.stream:
        return await stream_once_begun(
            request, _events(updates, body, "image_edit" if original else "image_generation")
        )

    async def pictures() -> list[dict[str, Any]]:
        async with aclosing(updates):
            return [update.model_dump() async for update in updates if isinstance(update, GeneratedImage)]

    data = await while_connected(request, pictures())
    for picture in data if body.response_format == "url" else []:
        png = base64.b64decode(picture.pop("b64_json"))
        file = await gateway.store.files.add(caller.owner, NewFile("picture.png", identify(png, "The picture"), png))
        picture["url"] = str(request.base_url).rstrip("/") + caller.signed(file).url
    return JSONResponse({"created": int(time.time()), "data": data})


async def _draw_all(gateway: GatewayState, body: OpenAiImageRequest, original: bytes | None) -> Updates:
    options = body.model_dump(include=set(ImageOptions.model_fields))
    for number in range(body.n or 1):
        seed = None if body.seed is None else (body.seed + number) % SEED_LIMIT
        one = ImageRequest(**options | {"seed": seed}, previews=bool(body.stream and body.partial_images))
        async with aclosing(gateway.services.imagegen.draw(one, original)) as updates:
            async for update in updates:
                yield update


async def _events(updates: Updates, body: OpenAiImageRequest, kind: str) -> AsyncGenerator[dict[str, Any], None]:
    common = {"created_at": int(time.time()), "size": body.size or "auto", "quality": "auto", "background": "opaque"}
    shown = 0
    async with aclosing(updates):
        async for update in updates:
            if isinstance(update, GeneratedImage):
                yield {"type": f"{kind}.completed", "output_format": "png", **common, **update.model_dump()}
                shown = 0
            elif update.preview and shown < (body.partial_images or 0):
                jpeg = base64.b64encode(decode_data_url(update.preview, "preview")).decode()
                preview = {"b64_json": jpeg, "output_format": "jpeg", "partial_image_index": shown}
                yield {"type": f"{kind}.partial_image", **common, **preview}
                shown += 1
