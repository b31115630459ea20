"""Photos and scans of paper."""

from dataclasses import replace

from odel.errors import InvalidInput
from odel.pictures import count_pages, open_picture
from odel.wire.rag import SCAN_PIXELS
from odel_rag.parts import Content, Part, Passage, counted
from odel_rag.readers import layout
from odel_rag.readers.file import File
from odel_rag.readers.ocr import has_text, recognise

_FEWEST_CHARACTERS = 3


def read(file: File) -> Content:
    pages = count_pages(file.data, file.title)
    file.count_scanned_pages(pages)
    parts: list[Part] = []
    unread = []
    for number in range(1, pages + 1):
        file.restart_clock()
        if found := _page(file.data, file.title, number):
            parts += found
        else:
            unread.append(str(number))
    if not parts:
        message = f"No text could be made out in {file.title}. To ask what it shows, attach it to a message."
        raise InvalidInput(message, code="no_text")
    if unread:
        file.notify("pages_without_text", f"No text could be made out on page {', '.join(unread)} of {file.title}.")
    if pages == 1:
        return Content([replace(part, page=None) for part in parts])
    return Content(parts, f"a scan with {counted(pages, 'page')}")


def text_in(data: bytes, name: str) -> str:
    """Of a picture's first page, with a line for each row of a table."""
    return "\n\n".join(filter(None, map(_lines, _page(data, name, 1))))


def _page(data: bytes, name: str, number: int) -> list[Part]:
    picture = open_picture(data, name, longest_side=SCAN_PIXELS, page=number)
    boxes = recognise(picture) if has_text(picture) else []
    # A railing or a row of windows is often taken for a letter or two, over and over.
    different = {character for box in boxes for character in box.text if character.isalnum()}
    return layout.parts_of(boxes, number) if len(different) >= _FEWEST_CHARACTERS else []


def _lines(part: Part) -> str:
    return part.text if isinstance(part, Passage) else "\n".join(" | ".join(row) for row in [part.header, *part.rows])
