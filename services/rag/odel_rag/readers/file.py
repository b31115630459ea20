from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from odel.errors import InvalidInput, TooLarge
from odel.wire.common import Notice
from odel_rag.parts import counted
from odel_rag.readers.omissions import Omission


class Limits(BaseModel):
    """For one document."""

    max_file_mb: int = Field(50, ge=1)
    max_unpacked_mb: int = Field(200, ge=1)
    max_pages: int = Field(2000, ge=1)
    max_scanned_pages: int = Field(200, ge=0)
    max_characters: int = Field(10_000_000, ge=1)
    max_parse_s: float = Field(120, gt=0)
    max_parse_memory_mb: int = Field(2000, ge=1)

    def check_characters(self, count: int, title: str) -> None:
        if count > self.max_characters:
            raise TooLarge(f"{title} holds over {self.max_characters:,} characters. Split it.")


@dataclass
class Tally:
    """What has come up so far in the reading of one file."""

    characters: int = 0
    unpacked_bytes: int = 0
    scanned_pages: int = 0
    omissions: set[Omission] = field(default_factory=set)
    notices: list[Notice] = field(default_factory=list)


def _nothing() -> None:
    pass


@dataclass(frozen=True)
class File:
    data: bytes
    name: str
    title: str
    limits: Limits
    text_field: str | None = None
    restart_clock: Callable[[], None] = _nothing
    """Grants the time limit anew, for work that is slow by nature."""
    tally: Tally = field(default_factory=Tally)
    depth: int = 0
    """How many messages lie around it, if it is an attachment."""

    def check_pages(self, count: int) -> None:
        if count > self.limits.max_pages:
            raise TooLarge(f"{self.title} has {count} pages, and the limit is {self.limits.max_pages}. Split it.")

    def count_scanned_pages(self, count: int) -> None:
        """Before any of them is read. The attachments of a message or a mailbox share the limit."""
        limit, before = self.limits.max_scanned_pages, self.tally.scanned_pages
        if before + count > limit:
            earlier = f", after {before} in other attachments" if before else ""
            pages = counted(count, "scanned page")
            raise TooLarge(f"{self.title} has {pages}{earlier}, and the limit is {limit}. Split it.")
        self.tally.scanned_pages += count

    def count_characters(self, count: int) -> None:
        """A small file can stand for a vast text, so readers count as they go, and before they repeat anything."""
        self.tally.characters += count
        self.limits.check_characters(self.tally.characters, self.title)

    def count_unpacked(self, size: int) -> None:
        self.tally.unpacked_bytes += size
        self.check_unpacked(self.tally.unpacked_bytes)

    def check_unpacked(self, size: int) -> None:
        if size > self.limits.max_unpacked_mb * 2**20:
            raise TooLarge(f"{self.title} unpacks to over {self.limits.max_unpacked_mb} MB. Split it.")

    def omit(self, omission: Omission) -> None:
        self.tally.omissions.add(omission)

    def notify(self, code: str, message: str) -> None:
        if (notice := Notice(code=code, message=message)) not in self.tally.notices:
            self.tally.notices.append(notice)

    def encrypted(self, remedy: str = "Save a copy without the password.") -> InvalidInput:
        return InvalidInput(f"{self.title} is encrypted. {remedy}", code="encrypted_file")
