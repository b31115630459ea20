"""What has been added to a page: the entries in a form, typed notes and strokes through the text."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pypdfium2 import raw

from odel_rag.readers.file import File
from odel_rag.readers.layout import Box
from odel_rag.readers.omissions import Omission

# In points. An entry in a tall field starts at its top.
_LINE_HEIGHT = 12
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_OBJECTS = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_FILEATTACHMENT, raw.FPDF_ANNOT_WATERMARK)


@dataclass
class Annotations:
    entries: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)


def annotations_of(page: Any, form: Any, file: File) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, contents = raw.FPDFAnnot_GetSubtype(annotation), _value(annotation, b"Contents")
        entry = _entry(annotation, form) if kind == raw.FPDF_ANNOT_WIDGET else ""
        entry = contents if kind == raw.FPDF_ANNOT_FREETEXT else entry
        if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            if entry:
                file.omit(Omission.HIDDEN)
        elif entry:
            file.count_characters(len(entry))
            found.entries.append(_placed(entry, annotation))
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.strokes += _strokes(annotation)
        elif kind in _OBJECTS:
            file.omit(Omission.OBJECTS)
        elif contents and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_WIDGET):
            file.omit(Omission.COMMENTS)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _entry(widget: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:
        # Merging PDFs often keeps the fields and loses the form that listed them.
        state = _value(widget, b"AS")
        return _box(state != "Off") if state else _value(widget, b"V")
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return _box(raw.FPDFAnnot_IsChecked(form, widget))
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _box(ticked: bool) -> str:
    return "☒" if ticked else "☐"


def _placed(text: str, annotation: Any) -> Box:
    area = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, area)
    (left, right), (top, bottom) = sorted((area.left, area.right)), sorted((-area.top, -area.bottom))
    return Box(text, left, top, right, min(bottom, top + 2 * _LINE_HEIGHT))


def _strokes(annotation: Any) -> Iterator[Box]:
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        quad = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, middle = (quad.x1, quad.x2, quad.x3, quad.x4), -(quad.y1 + quad.y2 + quad.y3 + quad.y4) / 4
        yield Box("", min(xs), middle, max(xs), middle)


def _value(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    """PDFium tells a string's size when it is given no buffer."""
    buffer = ctypes.create_string_buffer(size := max(get(*arguments, None, 0), 2))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
