"""XLSX. It is streamed in one pass: openpyxl's streaming mode knows nothing of merged, hidden or struck-out cells."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from odel_rag.parts import Content, Part, Passage, Table, counted
from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid, describe
from odel_rag.readers.markup import Element, attribute, children, find, integer, is_set, name_of
from odel_rag.readers.office.drawings import drawing_parts
from odel_rag.readers.omissions import Omission
from odel_rag.readers.workbook.cells import Cells

_LAST_COLUMN = 16_384
_DIGITS = "0123456789"
# Fonts, sizes, colours, and fields such as the page number.
_MARGIN_CODE = re.compile(r'&(&|"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)')


def read(file: File) -> Content:
    book = Archive(file).main_member()
    cells, entries = Cells(book), list(children(find(book.root, "sheets"), "sheet"))
    parts: list[Part] = []
    for entry in entries:
        name = attribute(entry, "name")
        if attribute(entry, "state") in ("hidden", "veryHidden"):
            file.omit(Omission.HIDDEN_CELLS)
        elif sheet := book.linked_by(entry):
            found = _sheet_parts(sheet, cells, name if len(entries) > 1 else "")
            parts += [replace(part, place=f"sheet {name}") for part in found]
    parts = [part for part in parts if not isinstance(part, Table) or part.header]
    tables = "; ".join(f"{part.place} has {describe(part)}" for part in parts if isinstance(part, Table))
    return Content(parts, f"a workbook with {counted(len(entries), 'sheet')}: {tables}")


def _sheet_parts(sheet: Member, cells: Cells, caption: str) -> Iterator[Part]:
    file, grid, row = sheet.file, Grid(sheet.file), 0
    hidden_columns = bytearray(_LAST_COLUMN + 1)
    margins: list[str] = []
    for element in sheet.stream("col", "row", "mergeCell", "headerFooter", "oleObject", "control"):
        match name_of(element):
            case "col" if is_set(element, "hidden"):
                first, last = max(integer(element, "min"), 0), min(integer(element, "max"), _LAST_COLUMN)
                hidden_columns[first : last + 1] = b"\1" * (last + 1 - first)
            case "row":
                row, hidden = int(element.get("r") or row + 1), element.get("hidden") in ("1", "true")
                for column, text in _row(element, cells):
                    if hidden or (column <= _LAST_COLUMN and hidden_columns[column]):
                        file.omit(Omission.HIDDEN_CELLS)
                    else:
                        file.count_characters(len(text))
                        grid.put(row, column, text)
            case "mergeCell":
                (top, left), *_, (bottom, right) = [_address(end) for end in attribute(element, "ref").split(":")] * 2
                grid.merge(top, left, bottom - top + 1, right - left + 1)
            case "headerFooter":
                margins += [_margin_text(margin.text or "") for margin in element]
            case "oleObject" | "control":
                file.omit(Omission.OBJECTS)
    yield grid.table(caption)
    for drawing in sheet.linked_as("drawing"):
        # A chart's data is in the cells already.
        yield from drawing_parts(drawing.root, drawing, chart_data=False)
    yield Passage("\n".join(dict.fromkeys(margins)).strip())
    if any(sheet.linked_as("comments")):
        file.omit(Omission.COMMENTS)


def _row(row: Element, cells: Cells) -> Iterator[tuple[int, str]]:
    column = 0
    for cell in row:
        address = cell.get("r")
        column = _column(address.rstrip(_DIGITS)) if address else column + 1
        if len(cell) and (text := cells.text(cell)):
            yield column, text


def _address(address: str) -> tuple[int, int]:
    letters = address.rstrip(_DIGITS)
    return int(address[len(letters) :] or 0), _column(letters)


@cache
def _column(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(reversed(letters.strip("$")[-3:])))


def _margin_text(coded: str) -> str:
    return " ".join(_MARGIN_CODE.sub(lambda code: "&" if code[1] == "&" else " " * (code[1] in "LCR"), coded).split())
