"""Web pages, parsed as a browser parses them."""

import re

import turbohtml

from odel_rag.parts import Content, Part
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.html.page import Page

# In XHTML any element may close itself. In HTML, `<script/>` would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<((?!br\b)[a-z][a-z0-9]*+)((?:\s[^<>]*)?)/>")


def read(file: File) -> Content:
    return Content(parts_of(text_of(file), file))


def parts_of(html: str, file: File) -> list[Part]:
    if html.lstrip().startswith("<?xml") or "www.w3.org/1999/xhtml" in html[:1024]:
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    return Page(turbohtml.parse(html, positions=False), file).parts()
