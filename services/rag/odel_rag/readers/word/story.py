"""A story is Word's name for one flow of text: the body, a header, a note or a text box."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from odel_rag.parts import Note, Part, Passage, Table, flattened
from odel_rag.readers.archive import Member
from odel_rag.readers.equations import office_equation
from odel_rag.readers.grids import Grid
from odel_rag.readers.markup import Element, attribute, children, find, integer, is_set, name_of, shown_children
from odel_rag.readers.office.drawings import drawing_parts
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.omissions import Omission
from odel_rag.readers.spans import UNSEEN, Look, Span, plain_text
from odel_rag.readers.word.fields import Fields
from odel_rag.readers.word.numbering import Numbering, spelt
from odel_rag.readers.word.styles import Styles, look_of

_DELETIONS = ("del", "moveFrom")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Document:
    """What the stories of one file share."""

    def __init__(self, main: Member) -> None:
        self.main, self.settings = main, main.root_of("settings")
        self.styles = Styles(main.root_of("styles"))
        self.numbering = Numbering(main.root_of("numbering"), self.styles)
        self._notes_read: Counter[str] = Counter()
        self._note_settings = {kind: find(self.settings, f"{kind}Pr") for kind in _NOTE_NUMERALS}
        self._notes = {
            (kind, attribute(note, "id")): (member, note)
            for kind in _NOTE_NUMERALS
            for member in main.linked_as(f"{kind}s")
            for note in member.root
        }

    def note(self, kind: str, key: str, own_mark: str) -> Iterator[Part]:
        if found := self._notes.pop((kind, key), None):
            (member, note), settings = found, self._note_settings[kind]
            self._notes_read[kind] += not own_mark
            number = integer(find(settings, "numStart"), default=1) + self._notes_read[kind] - 1
            mark = own_mark or spelt(number, attribute(find(settings, "numFmt")) or _NOTE_NUMERALS[kind])
            text = " ".join(map(flattened, Story(self, member).parts(note))).strip().removeprefix(own_mark)
            yield Note(f"{kind.title()} {mark}: {text.strip()}")


class Story:
    def __init__(self, document: Document, member: Member) -> None:
        self._document, self._member, self._file = document, member, member.file
        self._fields = Fields()

    def parts(self, container: Element) -> Iterator[Part]:
        heading = ""
        for block in self._kept(container, "p", "tbl"):
            if name_of(block) == "tbl":
                for part in self._table(block):
                    yield (
                        replace(part, caption=f"{heading}\n{part.caption}".strip()) if isinstance(part, Table) else part
                    )
                heading = ""
            else:
                style = self._document.styles.style_of(block)
                text, attached = self._paragraph(block, style)
                heading = text if self._document.styles.is_heading(style) else ""
                yield from (Passage(text), *attached)

    def _kept(self, container: Element, *names: str) -> Iterator[Element]:
        """Looks through wrappers, such as links, content controls and tracked insertions."""
        for child in shown_children(container):
            name = name_of(child)
            if name == "del" or (name == "tr" and find(child, "trPr/del") is not None):
                self._file.omit(Omission.STRUCK)
            elif name in names:
                yield child
            elif name in ("altChunk", "subDoc"):
                self._file.omit(Omission.OBJECTS)
            elif name == "fldSimple" and not len(child):
                self._file.omit(Omission.RESULTS)
            elif name != "moveFrom" and not name.endswith("Pr"):
                yield from self._kept(child, *names)

    def _paragraph(self, paragraph: Element, style: str) -> tuple[str, list[Part]]:
        """Its text, and the notes and drawings that are anchored in it."""
        pieces = list(self._pieces(paragraph, style))
        self._fields.end_paragraph()
        text = plain_text((piece for piece in pieces if isinstance(piece, Span)), self._file).strip()
        mark = self._document.styles.of_run(find(paragraph, "pPr/rPr"), style)
        if text or not (look_of(mark) is Look.HIDDEN or any(name in mark for name in _DELETIONS)):
            label = self._document.numbering.next_label(paragraph, style)
            text = text and label + text
        self._file.count_characters(len(text))
        return text, [piece for piece in pieces if not isinstance(piece, Span)]

    def _pieces(self, container: Element, style: str) -> Iterator[Span | Part]:
        for piece in self._kept(container, "r", "oMath", "oMathPara"):
            if name_of(piece) == "r":
                yield from self._run(piece, style)
            else:
                yield Span(f" {office_equation(piece)} " if name_of(piece) == "oMathPara" else office_equation(piece))

    def _run(self, run: Element, style: str) -> Iterator[Span | Part]:
        properties = self._document.styles.of_run(find(run, "rPr"), style)
        look = look_of(properties)
        for piece in shown_children(run):
            match name := name_of(piece):
                case "fldChar":
                    yield Span(self._fields.pass_mark(piece), look)
                case _ if self._fields.in_instruction:
                    pass
                case "t":
                    yield Span(
                        as_drawn(piece.text or "", attribute(properties.get("rFonts"), "ascii"), self._file), look
                    )
                case "sym":
                    sign = chr(int(attribute(piece, "char") or "20", 16))
                    yield Span(as_drawn(sign, attribute(piece, "font"), self._file), look)
                case _ if name in _CHARACTERS:
                    yield Span(_CHARACTERS[name], look)
                case "ruby":
                    for base in children(piece, "rubyBase"):
                        yield from self._pieces(base, style)
                case "commentReference":
                    self._file.omit(Omission.COMMENTS)
                case "footnoteReference" | "endnoteReference" | "drawing" | "pict" | "object" if look in UNSEEN:
                    self._file.omit(UNSEEN[look])
                case "footnoteReference" | "endnoteReference":
                    own_mark = (run.findtext("{*}t") or "*") if is_set(piece, "customMarkFollows") else ""
                    yield from self._document.note(name.removesuffix("Reference"), attribute(piece, "id"), own_mark)
                    if own_mark:
                        return
                case "drawing" | "pict" | "object":
                    text_box = Story(self._document, self._member)
                    yield from drawing_parts(piece, self._member, read_text_box=text_box.parts)

    def _table(self, table: Element) -> Iterator[Part]:
        rows = [(row, list(self._kept(row, "tc"))) for row in self._kept(table, "tr")]
        if all(len(cells) == 1 for _, cells in rows) and table.find(".//{*}tbl") is not None:
            # It is only a frame around other tables.
            yield from (part for _, (cell,) in rows for part in self.parts(cell))
            return
        grid = Grid(self._file)
        spans: dict[tuple[int, int], tuple[int, int]] = {}
        tops: dict[int, int] = {}
        notes: list[Part] = []
        for row, (element, cells) in enumerate(rows):
            column = integer(find(element, "trPr/gridBefore"))
            for cell in cells:
                width, merge = max(integer(find(cell, "tcPr/gridSpan")), 1), find(cell, "tcPr/vMerge")
                if merge is None or attribute(merge) == "restart" or column not in tops:
                    tops[column] = row
                    parts = list(self.parts(cell))
                    notes += [part for part in parts if isinstance(part, Note)]
                    grid.put(row, column, " ".join(flattened(part) for part in parts if not isinstance(part, Note)))
                spans[tops[column], column] = (row - tops[column] + 1, width)
                column += width
        for (row, column), (height, width) in spans.items():
            grid.merge(row, column, height, width)
        yield from (grid.table(), *notes)
