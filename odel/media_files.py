"""What a file is, without holding all of it in memory."""

from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from odel.errors import ClientError, UnsupportedMedia
from odel.media import COMPOUND_SIGNATURE, TEXT, ZIP_SIGNATURE, MediaType, compound_type, identify, office_type

_PIECE = 2**20
_LONGEST_CHARACTER = 4


def identify_file(file: BinaryIO, name: str) -> MediaType:
    """By its opening or, for a container, by the names of its members. The file is left at its start."""
    try:
        file.seek(0)
        opening = file.read(_PIECE)
        if not (piece := file.read(_PIECE)):
            return identify(opening, name)
        if opening.startswith(ZIP_SIGNATURE):
            if found := office_type(file, name):
                return MediaType("document", found)
            raise UnsupportedMedia(f"{name} is an archive (application/zip). Unpack it, and send the files in it.")
        if opening.startswith(COMPOUND_SIGNATURE):
            return compound_type(chain([opening, piece], iter(lambda: file.read(_PIECE), b"")), name)
        # The opening of a text may end in the middle of a character.
        for cut in range(_LONGEST_CHARACTER):
            with suppress(ClientError):
                if (media_type := identify(opening[: _PIECE - cut], name)).name == TEXT:
                    return media_type
        return identify(opening, name)
    finally:
        file.seek(0)
