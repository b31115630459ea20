"""What the kinds of workbook have in common."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from odel_rag.parts import Content, Part, Table, counted
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid, describe
from odel_rag.readers.omissions import Omission

# Fonts, sizes, colours, and fields such as the page number.
_MARGIN_CODE = re.compile(r'&(&|"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)')


class Sheet(NamedTuple):
    name: str
    grid: Grid | None
    """None for a hidden sheet."""
    besides: Sequence[Part] = ()
    """Its drawings, headers and footers."""


def workbook_of(sheets: Sequence[Sheet], file: File) -> Content:
    parts: list[Part] = []
    for name, grid, besides in sheets:
        if grid is None:
            file.omit(Omission.HIDDEN_CELLS)
        else:
            found = [grid.table(name if len(sheets) > 1 else ""), *besides]
            parts += [replace(part, place=f"sheet {name}") for part in found]
    parts = [part for part in parts if not isinstance(part, Table) or part.header]
    tables = "; ".join(f"{part.place} has {describe(part)}" for part in parts if isinstance(part, Table))
    return Content(parts, f"a workbook with {counted(len(sheets), 'sheet')}: {tables}")


def margin_text(coded: str) -> str:
    """Of one of Excel's headers or footers."""
    return " ".join(_MARGIN_CODE.sub(lambda code: "&" if code[1] == "&" else " " * (code[1] in "LCR"), coded).split())
