"""XLS, the format of Excel 95 to 2003."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from xlrd.biffh import unpack_string, unpack_unicode

from odel_rag.parts import Content, Passage
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.office.number_formats import BUILT_IN, GENERAL, shown
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.omissions import Omission
from odel_rag.readers.sheets import Sheet, margin_text, workbook_of
from odel_rag.readers.spans import Look, Span, plain_text

_LOOKS_BY_ESCAPEMENT = {1: Look.RAISED, 2: Look.LOWERED}
_HEADER, _FOOTER, _PASSWORD, _OBJECT, _BEGINNING = 0x14, 0x15, 0x2F, 0x5D, 0x809
_WORKSHEET = b"\x10\0"
_OMITTED_OBJECTS = {b"\6\0": Omission.OBJECTS, b"\x08\0": Omission.PICTURES}
_FIRST_UNICODE_VERSION = 80


def read_stream(stream: bytes, file: File) -> Content:
    margins = _margins_and_objects(stream, file)
    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True}
    book = xlrd.open_workbook(file_contents=stream, logfile=io.StringIO(), **options)
    codes = BUILT_IN | {code.format_key: code.format_str for code in book.format_list}
    sheets = []
    for number in range(book.nsheets):
        sheet = book.sheet_by_index(number)
        lines = Passage("\n".join(dict.fromkeys(_margin(coded, book) for coded in margins[number])).strip())
        sheets.append(Sheet(sheet.name, None if sheet.visibility else _grid(sheet, codes, file), [lines]))
        book.unload_sheet(number)
    return workbook_of(sheets, file)


def _grid(sheet: Any, codes: dict[int, str], file: File) -> Grid:
    grid = Grid(file)
    hidden_rows = {row for row, info in sheet.rowinfo_map.items() if info.hidden}
    hidden_columns = {column for column, info in sheet.colinfo_map.items() if info.hidden}
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                continue
            if row in hidden_rows or column in hidden_columns:
                file.omit(Omission.HIDDEN_CELLS)
            else:
                text = _text(sheet, row, column, codes, file)
                file.count_characters(len(text))
                grid.put(row, column, text)
    for top, bottom, left, right in sheet.merged_cells:
        grid.merge(top, left, bottom - top, right - left)
    if sheet.cell_note_map:
        file.omit(Omission.COMMENTS)
    return grid


def _text(sheet: Any, row: int, column: int, codes: dict[int, str], file: File) -> str:
    book, cell = sheet.book, sheet.cell(row, column)
    style = book.xf_list[cell.xf_index]
    runs = sheet.rich_text_runlist_map.get((row, column), [])
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        text = "TRUE" if cell.value else "FALSE"
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        text = xlrd.error_text_from_code.get(cell.value, "#N/A")
    else:
        text = cell.value if runs else shown(cell.value, codes.get(style.format_key, GENERAL), from_1904=book.datemode)
        if cell.value and not text:
            file.omit(Omission.HIDDEN)
    font = book.font_list[style.font_index]
    if not (runs or font.struck_out):
        return as_drawn(text, font.name, file)
    # Where a run starts is counted in UTF-16.
    units = text.encode("utf-16-le")
    spans = []
    for (start, index), (end, _) in pairwise([(0, style.font_index), *runs, (len(units), 0)]):
        font = book.font_list[index]
        look = Look.STRUCK if font.struck_out else _LOOKS_BY_ESCAPEMENT.get(font.escapement, Look.PLAIN)
        spans.append(Span(as_drawn(units[2 * start : 2 * end].decode("utf-16-le", "replace"), font.name, file), look))
    return plain_text(spans, file)


def _margins_and_objects(stream: bytes, file: File) -> defaultdict[int, list[bytes]]:
    """xlrd passes over these records. Returns each sheet's header and footer, and notes its pictures and text boxes."""
    margins: defaultdict[int, list[bytes]] = defaultdict(list)
    sheet = -1
    for code, data in _records(stream):
        if code == _PASSWORD:
            raise file.encrypted()
        if code == _BEGINNING:
            sheet += data[2:4] == _WORKSHEET
        elif code in (_HEADER, _FOOTER) and data:
            margins[sheet].append(data)
        elif code == _OBJECT and data[4:6] in _OMITTED_OBJECTS:
            file.omit(_OMITTED_OBJECTS[data[4:6]])
    return margins


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start + 4 <= len(stream):
        code, size = struct.unpack_from("<HH", stream, start)
        yield code, stream[start + 4 : start + 4 + size]
        start += 4 + size


def _margin(record: bytes, book: Any) -> str:
    is_unicode = book.biff_version >= _FIRST_UNICODE_VERSION
    return margin_text(unpack_unicode(record, 0) if is_unicode else unpack_string(record, 0, book.encoding))
