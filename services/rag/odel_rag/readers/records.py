"""JSON Lines. Each record is a passage of its own, found by its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from odel.errors import InvalidInput
from odel_rag.parts import Content, Part, Passage, counted
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File


def read(file: File) -> Content:
    records, field = dict(_records(file)), file.text_field
    fields = dict.fromkeys(key for record in records.values() if isinstance(record, dict) for key in record)
    if field and records and field not in fields:
        message = f"No line of {file.title} has the field '{field}'. Its fields are: {', '.join([*fields][:30])}."
        raise InvalidInput(_whole(message), code="unknown_field")
    first_lines: dict[str, int] = {}
    without_text = 0
    for line, record in records.items():
        text = _whole(_text(record.get(field) if field and isinstance(record, dict) else record))
        file.count_characters(0 if text in first_lines else len(text))
        first_lines.setdefault(text, line)
        without_text += not text.strip()
    parts: list[Part] = [Passage(text, place=f"line {line}") for text, line in first_lines.items()]
    if without_text:
        message = f"{file.title} has no text in {without_text} of its {counted(len(records), 'record')}."
        file.notify("records_without_text", message)
    return Content(parts, f"a list of {counted(len(records), 'record')}")


def _records(file: File) -> Iterator[tuple[int, Any]]:
    # Not splitlines: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(re.split(r"\r\n?|\n", text_of(file)), start=1):
        try:
            if line.strip():
                yield number, parse(line)
        except ValueError as error:
            message = f"Line {number} of {file.title} is not JSON ({str(error).partition(':')[0]}). Mend that line."
            raise InvalidInput(message, code="unreadable_file") from None


def parse(text: str) -> Any:
    """Numbers stay as they were written: 1.10 may be a version."""
    return json.loads(text, parse_float=str, parse_int=str)


def _whole(text: str) -> str:
    """A program that cuts a string through an emoji leaves half of it, which cannot be stored."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text}" for key, item in value.items() if (text := _text(item)))
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return "" if value is None else str(value)
