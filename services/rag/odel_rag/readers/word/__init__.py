"""DOCX, as Word shows it with all tracked changes accepted.

Office's XML is read directly, because Docling and MarkItDown both turn 10 with a raised 6 into 106, keep some
struck-out text as plain text, and ignore a sheet's number formats.
"""

from collections.abc import Iterator
from typing import cast

from odel_rag.parts import Content, joined, margin_lines
from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.file import File
from odel_rag.readers.markup import attribute, descendants, find, is_on, name_of
from odel_rag.readers.word.story import Document, Story


def read(file: File) -> Content:
    main = Archive(file).main_member()
    # libxml2 counts many times faster than the paragraphs can be read.
    file.limits.check_characters(int(cast(float, main.root.xpath("string-length(normalize-space())"))), file.title)
    document = Document(main)
    body = list(Story(document, main).parts(main.root))
    margins = (part for margin in _margins(document) for part in Story(document, margin).parts(margin.root))
    return Content([*joined(body), margin_lines(margins)])


def _margins(document: Document) -> Iterator[Member]:
    """The headers and footers in use. Word keeps those for first and even pages after they are switched off."""
    sections = list(descendants(document.main.root, "sectPr"))
    in_use = {
        "first": any(is_on(find(section, "titlePg")) for section in sections),
        "even": is_on(find(document.settings, "evenAndOddHeaders")),
    }
    references = (each for section in sections for each in section if name_of(each).endswith("Reference"))
    members = (document.main.linked_by(each) for each in references if in_use.get(attribute(each, "type"), True))
    yield from {member.path: member for member in members if member}.values()
