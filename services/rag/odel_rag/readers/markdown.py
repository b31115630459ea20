"""Markdown stays as it was written, but for struck-out text, and for its tables, whose header each chunk needs."""

import re

from markdown_it import MarkdownIt

from odel_rag.parts import Content, Part, Passage
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.grids import table_of
from odel_rag.readers.omissions import Omission

_RULE_CELL = re.compile(r"\s*:?-+:?\s*")
_CODE_OR_STRUCK = re.compile(r"(`++)(?:[^`]++\1)?|\\.|(?P<struck>~~(?=\S)[^~]++(?<=\S)~~|<(s|del|strike)>[^<]*+</\3>)")


def read(file: File) -> Content:
    text = text_of(file)
    file.count_characters(len(text) - sum(map(text.count, "|- \r\n")))
    lines = re.split(r"\r\n?|\n", text)
    # The parser's own rule for tables pads every row to the header's width, at a cost beyond all proportion.
    blocks = [token for token in MarkdownIt().disable("inline").parse("\n".join(lines)) if token.map]
    for start, end in (block.map for block in blocks if block.type == "inline" and block.map):
        lines[start:end] = _without_struck("\n".join(lines[start:end]), file).split("\n")
    parts: list[Part] = []
    taken, heading = 0, None
    for block in (block for block in blocks if block.level == 0):
        start, end = block.map or (0, 0)
        rules = (line for line in range(start + 1, end) if _is_rule(lines[line], lines[line - 1]))
        if block.type == "paragraph_open" and (rule := next(rules, None)):
            top = heading if heading is not None and rule == start + 1 else rule - 1
            rows = map(_cells, [lines[rule - 1], *lines[rule + 1 : end]])
            caption = "\n".join(lines[top : rule - 1]).strip()
            parts += [Passage("\n".join(lines[taken:top])), table_of(rows, file, caption)]
            taken = end
        heading = start if block.type == "heading_open" else None
    return Content([*parts, Passage("\n".join(lines[taken:]))])


def _without_struck(text: str, file: File) -> str:
    def kept(found: re.Match[str]) -> str:
        if not found["struck"]:
            return found[0]
        file.omit(Omission.STRUCK)
        return "\n" * found[0].count("\n")

    return _CODE_OR_STRUCK.sub(kept, text)


def _is_rule(line: str, above: str) -> bool:
    return "|" in line and all(map(_RULE_CELL.fullmatch, cells := _cells(line))) and len(cells) == len(_cells(above))


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
    return [cell.replace(r"\|", "|") for cell in (cells if cells[-1] else cells[:-1])]
