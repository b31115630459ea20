"""The zip files that hold Office documents, OpenDocument and EPUB, and the links between their members."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO
from urllib.parse import unquote

from lxml import etree

from odel_rag.readers.file import File
from odel_rag.readers.markup import Element, attribute, name_of


class Archive:
    def __init__(self, file: File) -> None:
        self.file = file
        self._zip = zipfile.ZipFile(io.BytesIO(file.data))
        # zipfile never unpacks more than an entry declares.
        file.check_unpacked(sum(entry.file_size for entry in self._zip.infolist()))
        self._entries = {entry.filename.lower(): entry for entry in self._zip.infolist()}

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._entries

    def open(self, path: str) -> IO[bytes]:
        """A member counts each time that it is read, since a file can refer to one over and over."""
        entry = self._entries.get(path.lower()) or self._zip.getinfo(path)
        self.file.count_unpacked(entry.file_size)
        return self._zip.open(entry)

    def size_of(self, path: str) -> int:
        return self._entries[path.lower()].file_size

    def main_member(self) -> "Member":
        return next(Member(self, "").linked_as("officeDocument"))


class Member:
    def __init__(self, archive: Archive, path: str) -> None:
        self.archive, self.file, self.path = archive, archive.file, path

    @cached_property
    def root(self) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.parse(self.archive.open(self.path), parser).getroot()

    def stream(self, *names: str, keep: str = "") -> Iterator[Element]:
        """The elements of these names, each freed after its turn, but for those of the name to `keep`."""
        tags = [f"{{*}}{name}" for name in names]
        source = self.archive.open(self.path)
        for _, element in etree.iterparse(source, tag=tags, resolve_entities=False, remove_comments=True):
            yield element
            if not (keep and name_of(element) == keep):
                element.clear()

    def beside(self, link: str) -> "Member":
        path = posixpath.join("/", posixpath.dirname(self.path), unquote(link))
        return Member(self.archive, posixpath.normpath(path).lstrip("/"))

    def linked_by(self, element: Element | None, name: str = "id") -> "Member | None":
        """What an attribute such as `r:id` leads to."""
        pairs = () if element is None else element.items()
        link = next((str(value) for key, value in pairs if str(key).endswith(f"relationships}}{name}")), "")
        return self.beside(self._links[link][1]) if link in self._links else None

    def linked_as(self, kind: str) -> Iterator["Member"]:
        return (self.beside(target) for linked_kind, target in self._links.values() if linked_kind == kind)

    def root_of(self, kind: str) -> Element | None:
        return next((member.root for member in self.linked_as(kind) if member.path in self.archive), None)

    @cached_property
    def _links(self) -> dict[str, tuple[str, str]]:
        listing = self.beside(f"_rels/{posixpath.basename(self.path)}.rels")
        return {
            attribute(link, "Id"): (attribute(link, "Type").rpartition("/")[2], attribute(link, "Target"))
            for link in (listing.root if listing.path in self.archive else ())
            if attribute(link, "TargetMode") != "External"
        }
