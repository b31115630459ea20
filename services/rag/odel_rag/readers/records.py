"""JSON Lines. Each record is a passage of its own, found by its line."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from odel.errors import InvalidInput
from odel_rag.parts import Content, Part, Passage, counted
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File

# Numbers stay as they were written: 1.10 may be a version.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(file: File) -> Content:
    return read_records(_records(file), "line", file)


def read_records(numbered: Iterable[tuple[int, Any]], unit: str, file: File) -> Content:
    field = file.text_field
    fields: dict[str, None] = {}
    first_lines: dict[str, int] = {}
    records = without_text = 0
    for line, record in numbered:
        if field and isinstance(record, dict):
            fields |= dict.fromkeys(record)
            record = record.get(field)
        text = whole(_text(record))
        if first_lines.setdefault(text, line) == line:
            file.count_characters(len(text))
        records += 1
        without_text += not text.strip()
    if field and records and field not in fields:
        message = f"No line of {file.title} has the field '{field}'. Its fields are: {', '.join([*fields][:30])}."
        raise InvalidInput(whole(message), code="unknown_field")
    parts: list[Part] = [Passage(text, place=f"{unit} {line}") for text, line in first_lines.items()]
    if without_text:
        message = f"{file.title} has no text in {without_text} of its {counted(records, 'record')}."
        file.notify("records_without_text", message)
    return Content(parts, f"a list of {counted(records, 'record')}")


def _records(file: File) -> Iterator[tuple[int, Any]]:
    # Not splitlines: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(io.StringIO(text_of(file), newline=None), start=1):
        try:
            if line.strip():
                yield number, DECODER.decode(line)
        except ValueError as error:
            message = f"Line {number} of {file.title} is not JSON ({str(error).partition(':')[0]}). Mend that line."
            raise InvalidInput(message, code="unreadable_file") from None


def whole(text: str) -> str:
    """A program that cuts a string through an emoji leaves half of it, which cannot be stored."""
    return _SURROGATE.sub("\ufffd", text)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text}" for key, item in value.items() if (text := _text(item)))
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return "" if value is None else str(value)
