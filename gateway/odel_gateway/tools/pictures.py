"""The conversation's pictures: which one a call means, and showing one to a service."""

import asyncio
import io

from odel.errors import InvalidInput
from odel.pictures import open_picture
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Arguments
from odel_gateway.core.history import Picture, pictures_in

WHICH_PICTURE = "The picture's id. Leave it out for the latest."

_LONGEST_SIDE = 1536
_DESCRIPTION_TOKENS = 80


async def has_picture(turn: TurnContext) -> bool:
    return bool(await _pictures(turn))


async def with_picture_id(turn: TurnContext, arguments: Arguments) -> Arguments:
    """Only a picture of this conversation can be named, whatever id the model writes."""
    known = [picture.file_id for picture in await _pictures(turn)]
    if not known:
        raise InvalidInput("This conversation has no picture. Attach one, or ask for a drawing.", code="no_picture")
    # A small model fills in a word such as "latest" where it should leave the id out.
    named = arguments.get("file_id", "")
    if named not in known and named.startswith("file_"):
        raise InvalidInput(f"This conversation has no picture {named}.", code="no_picture")
    return arguments | {"file_id": named if named in known else known[-1]}


async def look(turn: TurnContext, picture: bytes, name: str, question: str) -> str:
    png = await as_png(picture, name)
    return await turn.services.vision.look(png, question, _DESCRIPTION_TOKENS)


async def as_png(picture: bytes, name: str, longest_side: int = _LONGEST_SIDE) -> bytes:
    """Upright and small, so that an external server sees what our own would."""

    def convert() -> bytes:
        png = io.BytesIO()
        open_picture(picture, name, longest_side=longest_side).save(png, "PNG", compress_level=1)
        return png.getvalue()

    return await asyncio.to_thread(convert)


async def _pictures(turn: TurnContext) -> list[Picture]:
    return pictures_in(await turn.workspace.history()) + turn.record.trace.pictures
