"""A message, whichever program saved it, and the reading of its text and attachments."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from odel import media
from odel.errors import ClientError
from odel.pictures import size_of
from odel_rag.parts import Part, Passage, joined
from odel_rag.readers import html, read_file, rtf
from odel_rag.readers.file import File, Tally
from odel_rag.readers.omissions import Omission

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
DECRYPT_IT = "Open it in your mail program, and save it as PDF."
_LONGEST_NAME = 100
_MOST_NOTICES = 20
_DEEPEST_ATTACHMENT = 10
# Smaller pictures are the logos and icons of signatures.
_SMALLEST_READ_PICTURE_PIXELS = 300 * 300


class Body(NamedTuple):
    kind: Literal["plain", "html", "rtf"]
    text: str


@dataclass
class Letter:
    headers: dict[str, str]
    bodies: list[Body] = field(default_factory=list)
    attachments: list[tuple[str, "bytes | Letter"]] = field(default_factory=list)
    is_encrypted: bool = False

    @property
    def subject(self) -> str:
        return _short(self.headers.get("Subject", ""))


def parts_of(letter: Letter, file: File, place: str | None = None) -> Iterator[Part]:
    attachments = [(_short(name) or "without a name", each) for name, each in letter.attachments if not _is_logo(each)]
    headers = letter.headers | {"Attached": ", ".join(name for name, _ in attachments)}
    heading = "\n".join(f"{name}: {line}" for name, value in headers.items() if (line := " ".join(value.split())))
    file.count_characters(len(heading))
    if letter.is_encrypted:
        file.omit(Omission.ENCRYPTED)
    text = [Passage(heading), *(part for body in letter.bodies for part in _body_parts(body, file))]
    yield from (replace(part, place=place) for part in joined(text))
    for name, attachment in attachments:
        within = ", ".join(filter(None, [place, f"attachment {name}"]))
        if isinstance(attachment, Letter):
            yield from parts_of(attachment, file, within)
            continue
        for part in _attached_parts(attachment, name, file):
            # A source names either a page or a place, and the page alone would not say of which attachment.
            where = f"page {part.page}" if part.page else part.place
            yield replace(part, page=None, place=f"{within}, {where}" if where else within)


def _body_parts(body: Body, file: File) -> list[Part]:
    if body.kind == "html":
        return html.read_markup(body.text, file).parts
    if body.kind == "rtf":
        return rtf.read(replace(file, data=body.text.encode("latin-1"))).parts
    file.count_characters(len(body.text))
    return [Passage(body.text)]


def _attached_parts(data: bytes, name: str, file: File) -> list[Part]:
    """One that cannot be read costs only itself. All of them together are held to the limits of one document."""
    if file.depth == _DEEPEST_ATTACHMENT:
        raise RecursionError
    tally = Tally(scanned_pages=file.tally.scanned_pages)
    attached = File(data, name, f"{name} in {file.title}", file.limits, None, file.restart_clock, tally, file.depth + 1)
    parts: list[Part] = []
    try:
        content = read_file(attached)
    except ClientError as error:
        if error.code == "no_text":
            file.omit(Omission.PICTURES)
        else:
            _notify(file, "attachment_not_read", error.message)
    else:
        parts = content.parts
        for notice in content.notices:
            _notify(file, notice.code, notice.message)
    file.tally.scanned_pages = tally.scanned_pages
    file.count_unpacked(len(data) + tally.unpacked_bytes)
    file.count_characters(max(tally.characters, sum(part.characters for part in parts)))
    return parts


def _notify(file: File, code: str, message: str) -> None:
    if len(file.tally.notices) < _MOST_NOTICES:
        file.notify(code, message)
    else:
        file.omit(Omission.ATTACHMENTS)


def _is_logo(attachment: "bytes | Letter") -> bool:
    try:
        if isinstance(attachment, Letter) or media.identify(attachment, "").kind != "image":
            return False
        width, height = size_of(attachment, "")
    except ClientError:
        return False
    return width * height < _SMALLEST_READ_PICTURE_PIXELS


def _short(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_NAME]
