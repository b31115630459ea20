"""Checking what comes with a message, before anything is stored."""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import BinaryIO

from odel.data_urls import decode_data_url
from odel.errors import InvalidInput, TooLarge
from odel.inline import INLINE_ATTACHMENT, is_link, looks_like_path
from odel.large_files import in_memory
from odel.media_files import identify_file
from odel.pictures import open_picture
from odel.wire.files import FileInfo
from odel.wire.gateway import MOST_ATTACHMENTS, ChatRequest
from odel_gateway.store.files import Files, NewFile

Upload = tuple[str, BinaryIO]

_LONGEST_NAME = 255


def with_inline_attachments(request: ChatRequest) -> ChatRequest:
    """`<img>URL<img>` leaves the message and joins the attachments. Other talk of the tag stays text."""
    references = list(request.attachments)

    def take(tag: re.Match[str]) -> str:
        inside = tag[1].strip()
        if is_link(inside):
            references.append(inside)
            return ""
        if looks_like_path(inside):
            raise InvalidInput("The server reads no paths. Upload the file: with curl, -F file=@NAME.", param="message")
        return tag[0]

    rest = INLINE_ATTACHMENT.sub(take, request.message or "")
    if references == request.attachments:
        return request
    return request.model_copy(update={"message": rest.strip() or None, "attachments": references})


async def inspect(name: str, data: bytes | BinaryIO) -> NewFile:
    """A file that is given open must stay so until it is stored."""
    if len(name) > _LONGEST_NAME:
        raise InvalidInput(f"A file's name is over {_LONGEST_NAME} characters. Shorten it.", param="file")
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    media_type = await asyncio.to_thread(identify_file, file, name)
    if media_type.kind == "image":
        async with in_memory(file) as picture:
            await asyncio.to_thread(open_picture, picture, name, longest_side=64)
    return NewFile(name, media_type, data)


async def gather(
    files: Files,
    fetch: Callable[[str], Awaitable[tuple[str, bytes]]],
    owner: str,
    uploads: Sequence[Upload],
    references: Sequence[str],
) -> list[NewFile | FileInfo]:
    if len(uploads) + len(references) > MOST_ATTACHMENTS:
        raise TooLarge(f"A message takes {MOST_ATTACHMENTS} files. Put more into a collection.", param="file")
    found: list[NewFile | FileInfo] = [await inspect(*upload) for upload in uploads]
    for number, reference in enumerate(dict.fromkeys(references), start=1):
        if reference.startswith("data:"):
            found.append(await inspect(f"attachment {number}", decode_data_url(reference, "attachments")))
        elif is_link(reference):
            found.append(await inspect(*await fetch(reference)))
        else:
            found.append(await files.get(owner, reference))
    return found
