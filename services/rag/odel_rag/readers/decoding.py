"""The text of a file that is text."""

import turbohtml
import webencodings
from turbohtml.detect import Detection, detect

from odel import media
from odel_rag.readers.file import File

# With no hint, the detector takes the £ of a price list for a Polish letter.
_WESTERN_EUROPE = Detection(tld="uk")


def text_of(file: File) -> str:
    try:
        return media.decode_text(file.data)
    except UnicodeDecodeError:
        return _in_legacy_encoding(file)


def declared_text(file: File, charset: str | None) -> str:
    """For a part of a message. Its label is understood as a browser would, and ASCII says nothing of other bytes."""
    if not charset or charset in ("us-ascii", "ascii") or not webencodings.lookup(charset):
        return text_of(file)
    text: str = webencodings.decode(file.data, charset)[0]
    return text


def _in_legacy_encoding(file: File) -> str:
    """By Firefox's detector, which also heeds a web page's `<meta charset>`."""
    match = detect(file.data, _WESTERN_EUROPE)
    if turbohtml.parse(file.data[:1024]).encoding_confidence != "certain":
        advice = "If letters look wrong, save it as UTF-8."
        file.notify("encoding_guessed", f"{file.title} is not UTF-8, and was read as {match.encoding}. {advice}")
    return file.data.decode(match.codec or "cp1252", "replace")
