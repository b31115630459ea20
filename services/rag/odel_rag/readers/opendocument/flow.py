"""One flow of text: a document's body, a header, a note, a text box or a cell."""

import re
from collections.abc import Iterator

from odel_rag.parts import Note, Part, Passage, flattened
from odel_rag.readers.archive import Member
from odel_rag.readers.equations import mathml_equation
from odel_rag.readers.grids import Grid
from odel_rag.readers.markup import Element, attribute, children, descendants, find, integer, is_set, name_of
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.omissions import SMALLEST_NOTED_PICTURE_CM2, Omission
from odel_rag.readers.opendocument.forms import choice_in, entry_in
from odel_rag.readers.opendocument.numbering import Counter
from odel_rag.readers.opendocument.styles import Lettering, Styles
from odel_rag.readers.spans import UNSEEN, Span, plain_text

PLAIN = Lettering()

_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNREAD = {"page-number", "page-count", "ruby-text", "script", "forms", "number", "event-listeners"}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_LENGTH = re.compile(r"(\d+\.?\d*)(cm|mm|in|pt)")
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}


class Flow:
    def __init__(self, member: Member, styles: Styles, body: Element | None = None) -> None:
        """`body` is where a document keeps its tracked changes and the values of its form's controls."""
        self._member, self._file, self._styles = member, member.file, styles
        self._lists: dict[str, Counter] = {}
        self._headings = Counter()
        forms = find(body, "forms")
        self._controls = {} if forms is None else {attribute(each, "id"): each for each in forms.iter()}
        changes = children(find(body, "tracked-changes"), "changed-region")
        self._deletions = {attribute(each, "id") for each in changes if find(each, "deletion") is not None}
        self._is_deleted = False
        if self._deletions:
            self._file.omit(Omission.STRUCK)

    def parts(self, container: Element, around: Lettering = PLAIN) -> Iterator[Part]:
        heading = ""
        for block in container:
            name = name_of(block)
            if name in ("p", "h"):
                text, *attached = self.paragraph(block, around)
                heading = flattened(text) if name == "h" else ""
                yield from (text, *attached)
            elif name == "table":
                yield from self._table(block, heading)
                heading = ""
            else:
                heading = ""
                yield from self.block(block, around)

    def block(self, block: Element, around: Lettering) -> Iterator[Part]:
        match name := name_of(block):
            case "list":
                style = attribute(block, "style-name") or self._list_style_within(block)
                yield from self._items(block, self._counter(block, style), style, 1, around)
            case "section" if attribute(block, "display") == "none" or is_set(block, "is-hidden"):
                self._file.omit(Omission.HIDDEN)
            case "annotation":
                self._file.omit(Omission.COMMENTS)
            case "change-start" | "change-end":
                self._pass_change(block)
            case _ if block.tag.startswith(_DRAWING):
                pieces = self._drawing(block)
                yield from (Passage(piece.text) if isinstance(piece, Span) else piece for piece in pieces)
            # An index keeps the templates of its entries in its source.
            case _ if name not in _UNREAD and name != "tracked-changes" and not name.endswith("-source"):
                yield from self.parts(block, around)

    def paragraph(self, paragraph: Element, around: Lettering, label: str | None = None) -> list[Part]:
        """Its text, and then the notes and drawings that are anchored in it."""
        style = attribute(paragraph, "style-name")
        pieces = list(self._pieces(paragraph, self._styles.lettering("paragraph", style, around)))
        text = plain_text((piece for piece in pieces if isinstance(piece, Span)), self._file).strip()
        if label is None and name_of(paragraph) == "h":
            label = self._heading_label(paragraph, style)
        text = text and (label or "") + text
        self._file.count_characters(len(text))
        return [Passage(text), *(piece for piece in pieces if not isinstance(piece, Span))]

    def _heading_label(self, heading: Element, style: str) -> str:
        has_own_list = "list-style-name" in self._styles.properties("paragraph", style)
        if self._styles.outline is None or has_own_list or is_set(heading, "is-list-header"):
            return ""
        start = integer(heading, "start-value", 1) if is_set(heading, "restart-numbering") else None
        depth = max(integer(heading, "outline-level"), 1)
        return self._headings.next_label(self._styles.outline, depth, start).removeprefix("- ")

    def _pieces(self, element: Element, lettering: Lettering) -> Iterator[Span | Part]:
        yield self._span(_WHITE_SPACE.sub(" ", element.text or ""), lettering)
        for child in element:
            yield from self._inline(child, lettering)
            if child.tail:
                yield self._span(_WHITE_SPACE.sub(" ", child.tail), lettering)

    def _span(self, text: str, lettering: Lettering) -> Span:
        return Span("" if self._is_deleted else as_drawn(text, lettering.font, self._file), lettering.look)

    def _inline(self, element: Element, lettering: Lettering) -> Iterator[Span | Part]:
        match name := name_of(element):
            case "span":
                inner = self._styles.lettering("text", attribute(element, "style-name"), lettering)
                yield from self._pieces(element, inner)
            case _ if name in _CHARACTERS:
                yield self._span(_CHARACTERS[name], lettering)
            case "annotation":
                self._file.omit(Omission.COMMENTS)
            case "change-start" | "change-end":
                self._pass_change(element)
            case "hidden-text" if attribute(element, "is-hidden") != "false":
                self._file.omit(Omission.HIDDEN)
            # Calc fills these in only when it prints.
            case "sheet-name" | "title" | "file-name" if element.text == "???":
                pass
            case "fieldmark":
                yield self._span(choice_in(element), lettering)
            case _ if name == "note" or element.tag.startswith(_DRAWING):
                if lettering.look in UNSEEN:
                    self._file.omit(UNSEEN[lettering.look])
                elif not self._is_deleted:
                    yield from [self._note(element)] if name == "note" else self._drawing(element)
            case _ if name not in _UNREAD:
                yield from self._pieces(element, lettering)

    def _pass_change(self, mark: Element) -> None:
        if attribute(mark, "change-id") in self._deletions:
            self._is_deleted = name_of(mark) == "change-start"

    def _note(self, note: Element) -> Note:
        text = " ".join(flattened(part) for body in children(note, "note-body") for part in self.parts(body))
        kind = (attribute(note, "note-class") or "footnote").title()
        return Note(f"{kind} {note.findtext('{*}note-citation', '')}: {text.strip()}")

    def _drawing(self, drawing: Element) -> Iterator[Span | Part]:
        if (embedded := find(drawing, "object")) is not None:
            member = self._member.beside(f"{attribute(embedded, 'href')}/content.xml")
            if member.path in member.archive and name_of(member.root) == "math":
                yield Span(mathml_equation(member.root))
            else:
                self._file.omit(Omission.OBJECTS)
        elif find(drawing, "object-ole") is not None or find(drawing, "plugin") is not None:
            self._file.omit(Omission.OBJECTS)
        elif name_of(drawing) == "control":
            yield Span(f" {entry_in(self._controls.get(attribute(drawing, 'control')))} ")
        else:
            if find(drawing, "image") is not None and _area_cm2(drawing) >= SMALLEST_NOTED_PICTURE_CM2:
                self._file.omit(Omission.PICTURES)
            yield from self.parts(drawing)

    def _list_style_within(self, items: Element) -> str:
        style = attribute(next(descendants(items, "p"), None), "style-name")
        return self._styles.properties("paragraph", style).get("list-style-name", "")

    def _counter(self, items: Element, style: str) -> Counter:
        earlier = self._lists.get(f"id {attribute(items, 'continue-list')}")
        if earlier is None and is_set(items, "continue-numbering"):
            earlier = self._lists.get(f"style {style}")
        counter = self._lists[f"style {style}"] = earlier or Counter()
        if key := attribute(items, "id"):
            self._lists[f"id {key}"] = counter
        return counter

    def _items(self, items: Element, counter: Counter, style: str, depth: int, around: Lettering) -> Iterator[Part]:
        for item in items:
            own_style = attribute(item, "style-override") or style
            is_numbered = name_of(item) == "list-item"
            for block in item:
                if name_of(block) == "list":
                    yield from self._items(block, counter, attribute(block, "style-name") or style, depth + 1, around)
                    is_numbered = False
                elif name_of(block) in ("p", "h"):
                    start = integer(item, "start-value") if attribute(item, "start-value") else None
                    rules = self._styles.lists.get(own_style, self._styles.outline if name_of(block) == "h" else None)
                    label = counter.next_label(rules, depth, start) if is_numbered else ""
                    yield from self.paragraph(block, around, label)
                    is_numbered = False

    def _table(self, table: Element, caption: str) -> Iterator[Part]:
        rows = list(_rows(table))
        if all(len(row) == 1 for row in rows) and table.find(".//{*}table") is not None:
            # It is only a frame around other tables.
            yield from (part for (cell,) in rows for part in self.parts(cell))
            return
        grid, notes = Grid(self._file), list[Part]()
        for row, cells in enumerate(rows):
            column = 0
            for cell in cells:
                repeats = repeats_of(cell, "columns")
                parts = list(self.parts(cell)) if name_of(cell) == "table-cell" else []
                notes += [part for part in parts if isinstance(part, Note)]
                if text := " ".join(flattened(part) for part in parts if not isinstance(part, Note)):
                    self._file.count_characters((repeats - 1) * len(text))
                    for place in range(column, column + repeats):
                        grid.put(row, place, text)
                    grid.merge(row, column, *extent_of(cell))
                column += repeats
        yield from (grid.table(caption), *notes)


def repeats_of(element: Element, direction: str) -> int:
    return max(integer(element, f"number-{direction}-repeated"), 1)


def extent_of(cell: Element) -> tuple[int, int]:
    return max(integer(cell, "number-rows-spanned"), 1), max(integer(cell, "number-columns-spanned"), 1)


def _rows(container: Element) -> Iterator[Element]:
    for child in container:
        yield from [child] if name_of(child) == "table-row" else _rows(child)


def _area_cm2(frame: Element) -> float:
    width, height = (_LENGTH.match(attribute(frame, side)) for side in ("width", "height"))
    if not (width and height):
        return SMALLEST_NOTED_PICTURE_CM2
    return float(width[1]) * _CENTIMETRES[width[2]] * float(height[1]) * _CENTIMETRES[height[2]]
