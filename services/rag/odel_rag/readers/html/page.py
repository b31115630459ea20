"""The text and tables that a browser would show."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from odel_rag.parts import Part, Passage, Table
from odel_rag.readers.file import File
from odel_rag.readers.html.elements import is_note_mark, list_labels, replacement
from odel_rag.readers.html.styles import Style, Styles
from odel_rag.readers.html.tables import is_data_table, table_of
from odel_rag.readers.spans import UNSEEN, Look, Span, plain_text

_UNREAD = {"script", "style", "template", "noscript", "nav", "datalist", "rt", "rp"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_PARAGRAPHS = _HEADINGS | {"title", "p", "pre", "blockquote", "ul", "ol", "dl", "section", "article", "table", "hr"}
_LINES = {"div", "li", "dt", "dd", "tr", "td", "th", "br", "header", "footer", "aside", "figcaption", "figure", "main"}
_LINES |= {"address", "caption", "center", "details", "summary", "fieldset", "legend", "form", "button", "menu"}
_WHITE_SPACE = re.compile(r"\s+")


class _Gap(NamedTuple):
    """Where blocks meet, the widest of their gaps is kept."""

    lines: int


class _Context(NamedTuple):
    look: Look = Look.PLAIN
    preformatted: bool = False
    children_are_blocks: bool = False


def _gap_around(element: Element, style: Style, context: _Context) -> _Gap | None:
    if element.tag in _PARAGRAPHS:
        return _Gap(2)
    is_block = context.children_are_blocks or style.display not in ("", "inline", "contents", "none")
    return _Gap(1) if is_block or element.tag in _LINES else None


class Page:
    def __init__(self, document: Document, file: File) -> None:
        self._document, self._file = document, file
        self._styles = Styles(document, file)
        self._labels: dict[Element, str] = {}

    def parts(self) -> list[Part]:
        parts: list[Part] = []
        pieces = (piece for node in self._document.children for piece in self._pieces(node))
        for is_table, group in groupby(pieces, key=lambda piece: isinstance(piece, Table)):
            run = list(group)
            parts += [piece for piece in run if isinstance(piece, Table)] if is_table else [Passage(self._prose(run))]
        return parts

    def _prose(self, pieces: Iterable[Span | _Gap | Table]) -> str:
        texts, gap = [], 0
        for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece, Span)):
            if not is_text:
                gap = max(gap, *(piece.lines for piece in run if isinstance(piece, _Gap)), 0)
            elif (text := plain_text((span for span in run if isinstance(span, Span)), self._file)).strip():
                texts += ["\n" * gap, text.strip("\n") if "\n" in text else re.sub("  +", " ", text.strip())]
                gap = 0
        prose = "".join(texts).strip()
        self._file.count_characters(len(prose))
        return prose

    def _text(self, element: Element) -> str:
        return self._prose(self._pieces(element))

    def _pieces(self, root: Node) -> Iterator[Span | _Gap | Table]:
        """Without recursion, since tags that are never closed nest deeply."""
        waiting: list[tuple[Node | _Gap, _Context]] = [(root, _Context())]
        label = ""
        while waiting:
            node, context = waiting.pop()
            if isinstance(node, _Gap):
                yield node
            elif isinstance(node, Text):
                if label and node.data.strip():
                    yield Span(label)
                    label = ""
                yield Span(node.data if context.preformatted else _WHITE_SPACE.sub(" ", node.data), context.look)
            elif isinstance(node, Element) and node.tag not in _UNREAD:
                style = self._styles.of(node)
                look = style.look or context.look
                if look in UNSEEN:
                    yield Span(node.text, look)
                    continue
                if look is Look.RAISED and is_note_mark(node):
                    continue
                if gap := _gap_around(node, style, context):
                    yield gap
                    waiting.append((gap, context))
                label = self._labels.pop(node, label)
                if node.tag == "table" and is_data_table(node):
                    yield table_of(node, self._file, self._text, self._is_seen, self._caption(node))
                elif (shown := replacement(node, self._file)) is not None:
                    yield Span(shown, look)
                else:
                    if node.tag in ("ol", "ul"):
                        self._labels |= list_labels(node, style.list_style, self._is_displayed)
                    preformatted = context.preformatted or node.tag == "pre" or style.white_space.startswith("pre")
                    inner = _Context(look, preformatted, style.display.endswith(("flex", "grid")))
                    waiting += [(child, inner) for child in reversed(list(node))]

    def _is_displayed(self, element: Element) -> bool:
        return self._styles.of(element).look is not Look.HIDDEN

    def _is_seen(self, element: Element) -> bool:
        look = self._styles.of(element).look
        if look in UNSEEN:
            self._file.omit(UNSEEN[look])
        return look not in UNSEEN

    def _caption(self, table: Element) -> str:
        own = (child for child in table if isinstance(child, Element) and child.tag == "caption")
        before = next((node for node in table.previous_siblings if isinstance(node, Element)), None)
        caption = next(own, before if before is not None and before.tag in _HEADINGS else None)
        return "" if caption is None else " ".join(self._text(caption).split())
