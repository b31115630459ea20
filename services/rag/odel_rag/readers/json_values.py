"""JSON. Each value stands with the path that leads to it, and a list of like records is a table."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from odel_rag.parts import Content, Part, Passage, Table, counted
from odel_rag.readers import code, records
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.grids import describe


def read(file: File) -> Content:
    text = text_of(file)
    try:
        value = records.DECODER.decode(text)
    except json.JSONDecodeError as error:
        # Many such files have comments, or a record on each line.
        cause = f"{error.msg}, line {error.lineno}"
        file.notify("read_as_text", f"{file.title} is not strict JSON ({cause}), and was read as it is written.")
        return code.read_text(text, file)
    if isinstance(value, list) and any(isinstance(item, dict) and file.text_field in item for item in value):
        return records.read_records(enumerate(value, start=1), "item", file)
    parts: list[Part] = []
    for is_line, run in groupby(_pieces(value, "", file), key=lambda piece: isinstance(piece, str)):
        pieces = list(run)
        parts += [Passage("\n".join(map(str, pieces)))] if is_line else [p for p in pieces if isinstance(p, Table)]
    if not isinstance(value, list):
        return Content(parts)
    if len(parts) == 1 and isinstance(parts[0], Table) and not parts[0].caption:
        return Content(parts, f"a table with {describe(parts[0])}")
    return Content(parts, f"a list of {counted(len(value), 'item')}")


def _pieces(value: Any, path: str, file: File) -> Iterator[str | Table]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _pieces(item, f"{path}.{key}" if path else key, file)
    elif isinstance(value, list) and (table := _table(value, path, file)):
        yield table
    elif isinstance(value, list) and not _is_flat(value):
        for index, item in enumerate(value):
            yield from _pieces(item, f"{path}[{index}]", file)
    else:
        line = records.whole(f"{path}: {_text(value)}" if path else _text(value))
        file.count_characters(len(line))
        yield line


def _table(items: list[Any], path: str, file: File) -> Table | None:
    if len(items) < 2 or not all(isinstance(item, dict) and all(map(_is_flat, item.values())) for item in items):
        return None
    keys = list(dict.fromkeys(key for item in items for key in item))
    # Records with little in common would make a table of empty cells.
    if not keys or 2 * sum(map(len, items)) < len(keys) * len(items):
        return None
    rows = [_row((_text(item[key]) if item.get(key) is not None else "" for key in keys), file) for item in items]
    file.count_characters(len(path))
    return Table(_row(keys, file), rows, records.whole(path))


def _row(texts: Iterable[str], file: File) -> list[str]:
    cells = [" ".join(records.whole(text).split()) for text in texts]
    file.count_characters(sum(map(len, cells)) + len(cells))
    return cells


def _is_flat(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value)) or "[]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
