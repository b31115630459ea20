"""EPUB: web pages in a zip file, with a list of their order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from turbohtml import Document, Element, Text

from odel.errors import InvalidInput
from odel_rag.parts import Content, Part, counted
from odel_rag.readers import html
from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.html.page import Page
from odel_rag.readers.markup import attribute, children, descendants, find
from odel_rag.readers.omissions import Omission

_LONGEST_HEADING = 80
# Smaller files are mostly ornaments.
_SMALLEST_NOTED_PICTURE_BYTES = 10_000


def read(file: File) -> Content:
    archive = Archive(file)
    container = Member(archive, "META-INF/container.xml").root
    package = Member(archive, attribute(find(container, "rootfiles/rootfile"), "full-path"))
    items = {attribute(item, "id"): item for item in children(find(package.root, "manifest"), "item")}
    spine = (items.get(attribute(entry, "idref")) for entry in children(find(package.root, "spine"), "itemref"))
    chapters = [package.beside(attribute(item, "href")) for item in spine if item is not None]
    file.check_pages(len(chapters))
    if _encrypted_paths(archive) & {chapter.path for chapter in chapters}:
        raise InvalidInput(f"{file.title} is copy-protected (DRM). Send a copy without it.", code="encrypted_file")

    @cache
    def text_at(path: str) -> str:
        return text_of(replace(file, data=archive.open(path).read()))

    parts: list[Part] = []
    for number, chapter in enumerate(chapters, start=1):
        page = html.parse(text_of(replace(file, data=archive.open(chapter.path).read())), file, is_xhtml=True)
        for link in page.select("link[rel=stylesheet][href]"):
            if (sheet := chapter.beside(link.attr("href") or "")).path in archive:
                # It counts for each chapter, since it is applied to each.
                file.count_unpacked(len(text_at(sheet.path)))
                link.replace_with(Element("style", {"media": link.attr("media") or ""}, [Text(text_at(sheet.path))]))
        if any(archive.size_of(path) >= _SMALLEST_NOTED_PICTURE_BYTES for path in _pictures(page, chapter)):
            file.omit(Omission.PICTURES)
        place = _place(page, number)
        # A chapter's title is mostly the book's or the file's, and no reading program shows it.
        page.remove("head title")
        parts += [replace(part, place=place) for part in Page(page, file).parts()]
    title = " ".join((package.root.findtext(".//{*}title") or "").split())[:_LONGEST_HEADING]
    return Content(parts, f"a book{f', {title},' if title else ''} with {counted(len(chapters), 'section')}")


def _encrypted_paths(archive: Archive) -> set[str]:
    """Books without DRM list their fonts here too."""
    listing = Member(archive, "META-INF/encryption.xml")
    references = descendants(listing.root if listing.path in archive else None, "CipherReference")
    return {Member(archive, "").beside(attribute(reference, "URI")).path for reference in references}


def _pictures(page: Document, chapter: Member) -> Iterator[str]:
    links = (each.attr("src") or each.attr("xlink:href") or each.attr("href") for each in page.select("img, image"))
    return (path for link in links if (path := chapter.beside(link or "").path) in chapter.archive)


def _place(page: Document, number: int) -> str:
    heading = page.select_one("h1, h2, h3")
    name = "" if heading is None else " ".join(heading.text.split())[:_LONGEST_HEADING]
    return f"section {number}, {name}" if name else f"section {number}"
