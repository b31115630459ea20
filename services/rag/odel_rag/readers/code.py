"""Source code, as it was written. It is cut between definitions where it can be, and a source names the lines."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from pygments.lexers import get_all_lexers

from odel_rag.chunking import CHUNK_CHARACTERS
from odel_rag.parts import Content, Passage, counted
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File

_PROSE = {"*.txt", "*.text", "*.rst", "*.rest", "*.org"}


def read(file: File) -> Content:
    return read_text(text_of(file), file)


def read_text(text: str, file: File) -> Content:
    file.count_characters(len(text))
    lines = re.split(r"\r\n?|\n", text.rstrip())
    return Content(list(_passages(lines)), f"a file of {counted(len(lines), 'line')}")


def is_source(path: PurePosixPath) -> bool:
    return not _patterns().isdisjoint([path.name, f"*{path.suffix}", f"*{path.suffix.lower()}"])


@cache
def _patterns() -> set[str]:
    return {pattern for _, _, patterns, _ in get_all_lexers(plugins=False) for pattern in patterns} - _PROSE


def _passages(lines: list[str]) -> Iterator[Passage]:
    start = 0
    while start < len(lines):
        if not lines[start].strip():
            start += 1
            continue
        end = _end_of_passage(lines, start)
        text = "\n".join(lines[start:end]).rstrip()
        last = start + 1 + text.count("\n")
        yield Passage(text, place=f"lines {start + 1}-{last}" if last > start + 1 else f"line {last}")
        start = end


def _end_of_passage(lines: list[str], start: int) -> int:
    """Before the least indented line that follows an empty one, as long as the passage is a third full."""
    end, size = start + 1, len(lines[start])
    best = (CHUNK_CHARACTERS, 0)
    while end < len(lines):
        line = lines[end]
        if size > CHUNK_CHARACTERS // 3 and line.strip() and not lines[end - 1].strip():
            best = min(best, (len(line) - len(line.lstrip()), -end))
        size += 1 + len(line)
        if size > CHUNK_CHARACTERS:
            return -best[1] or end
        end += 1
    return end
