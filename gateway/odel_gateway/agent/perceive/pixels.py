"""Pictures as they are, for a backend that sees."""

from collections.abc import Sequence
from contextlib import suppress

from odel.data_urls import encode_data_url
from odel.errors import NotFound
from odel.wire.llm import ImagePart, ImageUrl, Message, TextPart
from odel_gateway.context import TurnContext
from odel_gateway.core.history import Picture
from odel_gateway.tools.pictures import as_png

# Servers do not tell what a picture costs. This is about what the costlier open models spend.
PICTURE_TOKENS = 768


def as_pixels(turn: TurnContext, pictures: Sequence[Picture]) -> list[Picture]:
    return [picture for picture in pictures if turn.llm.upstream.endpoint.sees and not picture.drawn]


async def user_message(turn: TurnContext, text: str, pictures: Sequence[Picture]) -> Message:
    parts: list[TextPart | ImagePart] = []
    for picture in as_pixels(turn, pictures):
        # A picture that the user has erased is gone for the model too.
        with suppress(NotFound):
            png = await as_png(await turn.workspace.read_file(picture.file_id), picture.file_id)
            parts.append(ImagePart(image_url=ImageUrl(url=encode_data_url(png, "image/png"))))
    return Message(role="user", content=[*parts, TextPart(text=text)] if parts else text)
