"""XLSX. It is streamed in one pass: openpyxl's streaming mode knows nothing of merged, hidden or struck-out cells."""

from collections.abc import Iterator
from functools import cache

from odel_rag.parts import Content, Passage
from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.markup import Element, attribute, children, find, integer, is_set, name_of
from odel_rag.readers.office.drawings import drawing_parts
from odel_rag.readers.omissions import Omission
from odel_rag.readers.sheets import Sheet, margin_text, workbook_of
from odel_rag.readers.workbook.cells import Cells

_LAST_COLUMN = 16_384
_DIGITS = "0123456789"


def read(file: File) -> Content:
    book = Archive(file).main_member()
    cells, sheets = Cells(book), list[Sheet]()
    for entry in children(find(book.root, "sheets"), "sheet"):
        name = attribute(entry, "name")
        if attribute(entry, "state") in ("hidden", "veryHidden"):
            sheets.append(Sheet(name, None))
        else:
            member = book.linked_by(entry)
            sheets.append(_sheet(name, member, cells) if member else Sheet(name, Grid(file)))
    return workbook_of(sheets, file)


def _sheet(name: str, sheet: Member, cells: Cells) -> Sheet:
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
                margins += [margin_text(margin.text or "") for margin in element]
            case "oleObject" | "control":
                file.omit(Omission.OBJECTS)
    if any(sheet.linked_as("comments")):
        file.omit(Omission.COMMENTS)
    # A chart's data is in the cells already.
    drawn = (part for each in sheet.linked_as("drawing") for part in drawing_parts(each.root, each, chart_data=False))
    return Sheet(name, grid, [*drawn, Passage("\n".join(dict.fromkeys(margins)).strip())])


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
