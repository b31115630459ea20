"""Web pages, parsed as a browser parses them."""

import re

import turbohtml

from odel_rag.parts import Content
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.html.page import Page

# In XHTML any element may close itself. In HTML, `<script/>` would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<((?!br\b)[a-z][a-z0-9]*+)((?:\s[^<>]*)?)/>")


def read(file: File) -> Content:
    return read_markup(text_of(file), file)


def read_markup(html: str, file: File) -> Content:
    return Content(Page(parse(html, file), file).parts())


def parse(html: str, file: File, *, is_xhtml: bool = False) -> turbohtml.Document:
    if is_xhtml or html.lstrip().startswith("<?xml") or "www.w3.org/1999/xhtml" in html[:1024]:
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    document = turbohtml.parse(html, positions=False)
    if len(html) > file.limits.max_characters:
        # The parser counts many times faster than the elements can be read.
        code = "".join(element.text for element in document.select("script, style"))
        file.limits.check_characters(_without_spaces(document.text) - _without_spaces(code), file.title)
    return document


def _without_spaces(text: str) -> int:
    return len(text) - sum(map(text.count, " \t\n"))
