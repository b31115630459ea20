"""The text of a file that is text."""

import re

import turbohtml
from turbohtml.detect import Detection, detect

from odel import media
from odel_rag.readers.file import File

_FEWEST_TELLING_ACCENTS = 3
_POUND_SIGN = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3(?![A-Za-z\x80-\xff])")


def text_of(file: File) -> str:
    try:
        return media.decode_text(file.data)
    except UnicodeDecodeError:
        return _in_legacy_encoding(file)


def _in_legacy_encoding(file: File) -> str:
    """Firefox's detector, which also heeds a web page's `<meta charset>`.

    It takes £ and ³ for Polish letters, so a file with a £ by itself, or with few accents, is hinted to be Western.
    """
    accents = sum(byte in file.data for byte in range(0xC0, 0x100))
    western = accents < _FEWEST_TELLING_ACCENTS or _POUND_SIGN.search(file.data)
    match = detect(file.data, Detection(tld="uk" if western else None))
    if turbohtml.parse(file.data[:1024]).encoding_confidence != "certain":
        advice = "If letters look wrong, save it as UTF-8."
        file.notify("encoding_guessed", f"{file.title} is not UTF-8, and was read as {match.encoding}. {advice}")
    return file.data.decode(match.codec or "cp1252", "replace")
