import math
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from odel.wire.rag import SCAN_PIXELS
from odel_rag.parts import Content, Part, counted
from odel_rag.readers import layout
from odel_rag.readers.file import File
from odel_rag.readers.layout import Box
from odel_rag.readers.omissions import SMALLEST_NOTED_PICTURE_CM2, Omission
from odel_rag.readers.pdf.annotations import annotations_of
from odel_rag.readers.pdf.graphics import picture_areas, strokes
from odel_rag.readers.pdf.text import text_layers

# A scan may carry this much real text, such as a stamp or a page number.
_STAMP_CHARACTERS = 100
_POINTS_PER_CM = 72 / 2.54


def read(file: File) -> Content:
    with closing(_open(file)) as pdf:
        file.check_pages(len(pdf))
        if pdf.count_attachments() or pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            file.omit(Omission.OBJECTS)
        pdf.init_forms()
        scans = _scans(file, pdf)
        parts: list[Part] = []
        unread = []
        for number, page in enumerate(pdf, start=1):
            layers = _layers(page, pdf.formenv, file, is_scan=number in scans)
            if not _length(layers):
                unread.append(str(number))
            parts += [part for boxes in layers for part in layout.parts_of(boxes, number)]
            page.close()
        if unread:
            file.notify("pages_without_text", f"No text could be made out on page {', '.join(unread)} of {file.title}.")
        return Content(parts, f"a PDF with {counted(len(pdf), 'page')}")


def _layers(page: Any, form: Any, file: File, *, is_scan: bool) -> list[list[Box]]:
    annotations = annotations_of(page, form, file)
    layers = text_layers(page, strokes(page) + annotations.strokes, file)
    turns = max(layers, key=lambda turns: len(layers[turns]), default=0)
    layers.setdefault(turns, []).extend(entry.turned(turns) for entry in annotations.entries)
    printed = sorted(layers.values(), key=len, reverse=True)
    if is_scan:
        file.restart_clock()
        return max(printed, [_recognised(page)], key=_length)
    # A picture that fills the page is its background, or the scan that its text was read from.
    noted = SMALLEST_NOTED_PICTURE_CM2 * _POINTS_PER_CM**2
    if any(noted <= area < 0.9 * math.prod(page.get_size()) for area in picture_areas(page)):
        file.omit(Omission.PICTURES)
    return printed


def _open(file: File) -> Any:
    try:
        return pypdfium2.PdfDocument(file.data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise file.encrypted() from None
        raise


def _scans(file: File, pdf: Any) -> set[int]:
    """The pages that need OCR, counted before any of it is done. So are the letters, which is far quicker here."""
    bare, stamped, letters = set(), set(), 0
    for number, page in enumerate(pdf, start=1):
        characters = len(text := page.get_textpage().get_text_bounded().strip())
        file.limits.check_characters(letters := letters + sum(map(len, text.split())), file.title)
        if not characters and any(shape.type != raw.FPDF_PAGEOBJ_TEXT for shape in page.get_objects()):
            bare.add(number)
        elif characters < _STAMP_CHARACTERS and sum(picture_areas(page)) > math.prod(page.get_size()) / 2:
            stamped.add(number)
        page.close()
    file.count_scanned_pages(len(bare | stamped))
    return bare | stamped


def _recognised(page: Any) -> list[Box]:
    from odel_rag.readers.ocr import recognise

    return recognise(page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil())


def _length(layers: list[list[Box]]) -> int:
    return sum(len(box.text) for boxes in layers for box in boxes)
