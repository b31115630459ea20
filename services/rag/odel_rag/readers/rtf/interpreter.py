"""Follows a file's control words, and sends each piece of text where it belongs."""

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field

from lxml import etree

from odel.errors import InvalidInput
from odel_rag.parts import Note, Part
from odel_rag.readers.equations import office_equation
from odel_rag.readers.file import File
from odel_rag.readers.list_labels import Numerals, spell
from odel_rag.readers.markup import Element
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.omissions import Omission
from odel_rag.readers.rtf.fonts import Fonts
from odel_rag.readers.rtf.groups import FormField, Picture, equation_part
from odel_rag.readers.rtf.story import Story
from odel_rag.readers.rtf.tokens import CLOSE, OPEN, TEXT, tokens
from odel_rag.readers.spans import UNSEEN, Look, Span

_DEEPEST_GROUP = 1000
_CHARACTERS = {"tab": "\t", "line": "\n", "page": "\n", "~": "\xa0", "_": "-", "emdash": "\u2014", "endash": "\u2013"}
_CHARACTERS |= {"lquote": "\u2018", "rquote": "\u2019", "ldblquote": "\u201c", "rdblquote": "\u201d", "bullet": "•"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " ", "nestcell": " | ", "zwnj": "\u200c", "zwj": "\u200d"}
_SCRIPTS = {"super": Look.RAISED, "up": Look.RAISED, "sub": Look.LOWERED, "dn": Look.LOWERED, "nosupersub": Look.PLAIN}
_CONCEALING = {"strike", "striked", "deleted", "v"}
_TABLE_WORDS = {"trowd", "clvmrg", "clmrg", "cellx", "cell", "row"}
_MARGINS = {f"{margin}{pages}" for margin in ("header", "footer") for pages in ("", "r", "l", "f")}
_OMITTED = {"annotation": Omission.COMMENTS, "object": Omission.OBJECTS}
# Among them are the copies that Word writes for older programs.
_UNREAD = {"colortbl", "stylesheet", "info", "listtable", "revtbl", "xe", "tc", "pn", "nonesttables", "nonshppict"}
_UNREAD |= {"shprslt", "mmathPict", "ftnsep", "ftnsepc", "aftnsep", "aftnsepc", "NeXTGraphic", *_OMITTED}
# These hold no text of their own, but a group inside them may.
_WRAPPERS = {"shpinst", "shppict", "do", "sp"}


def _drop(text: str) -> None:
    pass


@dataclass
class _Group:
    story: Story
    write: Callable[[str], None] | None = None
    """What takes the text in the story's place."""
    on_word: Callable[[str, int], None] | None = None
    on_close: Callable[[], None] | None = None
    equation: Element | None = None
    font: int | None = None
    script: Look = Look.PLAIN
    concealed_by: frozenset[str] = field(default_factory=frozenset)
    in_table: bool = False
    is_unread: bool = False
    only_for_rtf: bool = False
    fallback_length: int = 1

    @property
    def look(self) -> Look:
        return Look.HIDDEN if "v" in self.concealed_by else Look.STRUCK if self.concealed_by else self.script


class Interpreter:
    def __init__(self, file: File) -> None:
        self.body = Story(file)
        self.margins: list[Part] = []
        self.html: list[str] | None = None
        """The pieces of a web page, where Outlook has wrapped one in RTF."""
        self._file, self._fonts = file, Fonts()
        self._groups = [_Group(self.body)]
        self._bytes, self._characters, self._to_skip = bytearray(), list[str](), 0
        self._switches: set[str] = set()
        self._notes: Counter[str] = Counter()
        self._field = FormField()

    def run(self) -> None:
        is_first = is_optional = False
        for word, number, text in tokens(self._file.data[self._file.data.index(b"{") :]):
            if word == TEXT:
                self._bytes += text[self._to_skip :]
                self._to_skip = max(self._to_skip - len(text), 0)
            elif word == "u":
                self._decode()
                self._characters.append(chr((number or 0) % 2**16))
                self._to_skip = self._groups[-1].fallback_length
            elif word == "uc":
                self._groups[-1].fallback_length = number or 0
            elif word == "*":
                is_optional = True
                continue
            else:
                self._flush()
                if word == OPEN:
                    self._open()
                elif word == CLOSE:
                    self._close()
                    if len(self._groups) == 1:
                        return
                elif not self._groups[-1].is_unread and not (is_first and self._begin(word, is_optional=is_optional)):
                    self._obey(word, number)
            is_first, is_optional = word == OPEN, False
        raise InvalidInput(f"{self._file.title} is damaged or cut short. Save it again.", code="unreadable_file")

    def _open(self) -> None:
        if len(self._groups) > _DEEPEST_GROUP:
            raise RecursionError
        self._groups.append(copy(self._groups[-1]))
        self._groups[-1].on_close = None

    def _close(self) -> None:
        if on_close := self._groups.pop().on_close:
            on_close()

    def _decode(self) -> None:
        group = self._groups[-1]
        if self._bytes and not group.is_unread and group.write is not _drop:
            self._characters.append(self._fonts.decode(bytes(self._bytes), group.font))
        self._bytes.clear()

    def _flush(self) -> None:
        self._to_skip = 0
        if self._bytes or self._characters:
            self._decode()
            # A character beyond the first 65,536 is written as two halves.
            text = "".join(self._characters).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            self._characters.clear()
            self._write(text)

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if group.is_unread or group.only_for_rtf:
            return
        if group.write:
            group.write(text)
        elif self.html is not None:
            self.html.append(text)
        else:
            self._file.count_characters(len(text))
            group.story.spans.append(Span(as_drawn(text, self._fonts[group.font].name, self._file), group.look))

    def _obey(self, word: str, number: int | None) -> None:
        group = self._groups[-1]
        if group.on_word:
            group.on_word(word, number or 0)
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word in _SCRIPTS:
            group.script = Look.PLAIN if number == 0 else _SCRIPTS[word]
        elif word in _CONCEALING:
            group.concealed_by = group.concealed_by - {word} if number == 0 else group.concealed_by | {word}
        elif word in _TABLE_WORDS:
            group.story.lay_out(word, number or 0)
        elif word in ("par", "sect"):
            if self.html is not None:
                self._write("\n")
            elif not group.write:
                group.story.end_paragraph(in_table=group.in_table)
        else:
            self._set(group, word, number)

    def _set(self, group: _Group, word: str, number: int | None) -> None:
        match word:
            case "f":
                group.font = number
            case "plain":
                group.font, group.script, group.concealed_by = None, Look.PLAIN, frozenset()
            case "pard" | "intbl":
                group.in_table = word == "intbl"
            case "htmlrtf":
                group.only_for_rtf = self.html is not None and number != 0
            case "fromhtml":
                self.html = []
            case "ansicpg":
                self._fonts.code_page = number or 0
            case "mac" | "pc" | "pca":
                self._fonts.code_page = {"mac": 10000, "pc": 437, "pca": 850}[word]
            case "deff":
                self._fonts.default = number or 0
            case "titlepg" | "facingp" | "ftnalt":
                self._switches.add(word)

    def _begin(self, word: str, *, is_optional: bool) -> bool:
        """A group's first word may say what the group is. Returns whether it did."""
        group, outer = self._groups[-1], self._groups[-2]
        if word in _UNREAD:
            group.is_unread = True
            if word in _OMITTED:
                self._file.omit(_OMITTED[word])
        elif word in _WRAPPERS:
            group.write = _drop
        elif word == "fonttbl":
            group.write, group.on_word = self._fonts.name, self._fonts.define
        elif word == "htmltag" and self.html is not None:
            group.only_for_rtf, group.font = False, None
        elif word == "nesttableprops":
            if outer.story.spans and outer.story.spans[-1].text == _CHARACTERS["nestcell"]:
                outer.story.spans[-1] = Span("; ")
            group.is_unread = True
        elif word in ("listtext", "pntext"):
            self._begin_label(group)
        elif word in ("footnote", "shptxt", "dptxbxtext") or word in _MARGINS:
            self._begin_story(word, group, outer)
        elif not self._begin_object(word, group, outer):
            group.is_unread = is_optional
            return is_optional
        return True

    def _begin_label(self, group: _Group) -> None:
        pieces: list[str] = []

        def write(text: str) -> None:
            pieces.append("" if self._fonts[self._groups[-1].font].name.startswith(("Symbol", "Wingdings")) else text)

        def close() -> None:
            label = "".join(pieces).strip()
            self._file.count_characters(len(label))
            group.story.label = f"{label} " if label != "o" and any(map(str.isalnum, label)) else "- "

        group.write, group.on_close = write, close

    def _begin_story(self, word: str, group: _Group, outer: _Group) -> None:
        story = Story(self._file)
        self._switches.discard("ftnalt")

        def close() -> None:
            if word in _MARGINS:
                # Word keeps the headers for first and even pages after they are switched off.
                switch = {"l": "facingp", "f": "titlepg"}.get(word[-1])
                self.margins += story.finish() if switch is None or switch in self._switches else []
            elif outer.look in UNSEEN:
                self._file.omit(UNSEEN[outer.look])
            elif word == "footnote":
                kind, numerals = ("Endnote", Numerals.ROMAN) if "ftnalt" in self._switches else ("Footnote", None)
                self._notes[kind] += 1
                mark = spell(self._notes[kind], numerals or Numerals.ARABIC)
                outer.story.attached.append(Note(f"{kind} {mark}: {story.text()}"))
            else:
                outer.story.attached += story.finish()

        self._groups[-1] = _Group(story, on_close=close, fallback_length=group.fallback_length)

    def _begin_object(self, word: str, group: _Group, outer: _Group) -> bool:
        """A picture, a form's field or an equation."""
        if word == "pict":
            picture = Picture()
            group.write, group.on_word = _drop, picture.settings.__setitem__
            group.on_close = lambda: self._file.omit(Omission.PICTURES) if picture.is_noted else None
        elif word == "fldinst":
            pieces, earlier = list[str](), self._field
            group.write, group.on_close = pieces.append, lambda: self._end_instruction("".join(pieces), earlier)
        elif word == "formfield":
            entry = self._field = FormField()
            group.write, group.on_word = _drop, entry.settings.__setitem__
            group.on_close = lambda: outer.story.spans.append(Span(entry.shown, outer.look))
        elif word == "ffl":
            group.write = self._field.entries.append
        elif word == "mmath":
            root = group.equation = etree.Element("math")
            group.write = _drop
            group.on_close = lambda: outer.story.spans.append(Span(office_equation(root), outer.look))
        elif group.equation is not None and word.startswith("m"):
            group.equation, group.write = equation_part(group.equation, word)
        else:
            return False
        return True

    def _end_instruction(self, instruction: str, earlier: FormField) -> None:
        """LibreOffice saves a box without saying whether it is ticked."""
        if "FORMCHECKBOX" in instruction and self._field is earlier:
            self._file.omit(Omission.RESULTS)
