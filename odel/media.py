"""What a file is, by its bytes. Names and declared types are too often wrong."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

import filetype
import webencodings

from odel.errors import InvalidInput, UnsupportedMedia
from odel.wire.files import FileKind

PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ODT = "application/vnd.oasis.opendocument.text"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
EPUB = "application/epub+zip"
RTF = "application/rtf"
XLS = "application/vnd.ms-excel"
MSG = "application/vnd.ms-outlook"
TEXT = "text/plain"
LEGACY_TEXT = "text/plain; charset=unknown-8bit"
"""Text in an encoding such as Windows-1252. Only rag reads it, since a guess needs a notice."""
DOCUMENT_FORMATS = "PDF, DOCX, PPTX, XLSX, XLS, ODT, ODS, RTF, EPUB, e-mail, CSV, HTML, Markdown, JSON or text"
RECORDING_FORMATS = "WAV, MP3, M4A, Ogg, WebM or FLAC"

_ACCEPTED = f"Send a picture (such as JPEG, PNG or HEIC), a recording ({RECORDING_FORMATS}), or {DOCUMENT_FORMATS}"
# Word on the web calls its main part document2.xml.
_OFFICE_PARTS = {DOCX: r"word/document\d*\.xml", PPTX: r"ppt/presentation\.xml", XLSX: r"xl/workbook\.xml"}
_CONTROL_BYTES = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
ZIP_SIGNATURE = b"PK\x03\x04"
# The container of Office's old formats, and of its new ones when they have a password.
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "encrypted"
# By the names of their streams. A message comes first, since any file may be attached to one.
_COMPOUND_STREAMS = {"__substg1.0_": MSG, "EncryptedPackage": _ENCRYPTED, "Workbook\0": XLS, "Book\0": XLS}
_RTF_START = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\rtf")
_LONGEST_MEDIA_TYPE = 100
# Recorders put sound alone in these video containers.
_SOUND_CONTAINERS = ("video/mp4", "video/webm", "video/x-matroska", "video/quicktime", "video/3gpp")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


@dataclass(frozen=True)
class MediaType:
    kind: FileKind
    name: str


def identify(data: bytes, name: str) -> MediaType:
    if not data:
        raise InvalidInput(f"{name} is empty. Check the file and send it again.", code="empty_file")
    if _RTF_START.match(data):
        return MediaType("document", RTF)
    guess: str = filetype.guess_mime(data) or _missed_by_filetype(data)
    # Some signatures are a few letters, such as "BM" and "ID3", with which a text may begin as well.
    if guess != PDF and _is_text(data):
        return MediaType("document", TEXT)
    if guess != PDF and not any(byte in data for byte in _CONTROL_BYTES):
        return MediaType("document", LEGACY_TEXT)
    if guess.startswith("image/"):
        return MediaType("image", guess)
    if guess.startswith("audio/") or guess in _SOUND_CONTAINERS:
        return MediaType("audio", guess)
    if guess == PDF:
        return MediaType("document", PDF)
    if data.startswith(ZIP_SIGNATURE) and (found_type := office_type(io.BytesIO(data), name)):
        return MediaType("document", found_type)
    if data.startswith(COMPOUND_SIGNATURE):
        return compound_type([data], name)
    found = f"its type is {guess}" if guess else "if it is text, save it as UTF-8, without NUL characters"
    raise UnsupportedMedia(f"{name} is no picture, sound or document that Odel reads ({found}). {_ACCEPTED}.")


def compound_type(pieces: Iterable[bytes], name: str) -> MediaType:
    """A stream's name never crosses a sector's end, and so not that of a piece of whole sectors."""
    held = {stream for piece in pieces for stream in _COMPOUND_STREAMS if stream.encode("utf-16-le") in piece}
    found = next((media_type for stream, media_type in _COMPOUND_STREAMS.items() if stream in held), None)
    if found == _ENCRYPTED:
        raise InvalidInput(f"{name} is encrypted. Save a copy without the password.", code="encrypted_file")
    if found is None:
        raise old_office_format(name)
    return MediaType("document", found)


def old_office_format(name: str) -> UnsupportedMedia:
    return UnsupportedMedia(f"{name} is in an old Office format. Save it as DOCX, PPTX or XLSX.")


def decode_text(data: bytes) -> str:
    """UTF-8, or what a byte-order mark declares."""
    text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    return text


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in decode_text(data)
    except UnicodeDecodeError:
        return False


def _missed_by_filetype(data: bytes) -> str:
    """It knows no 64-bit WAV, only some of the brands of HEIF and MP4 files, and some of MP3's frame headers."""
    if data[:4] in (b"RF64", b"BW64") and data[8:12] == b"WAVE":
        return "audio/x-wav"
    if data[4:8] == b"ftyp":
        return "image/heic" if data[8:12] in _HEIF_BRANDS else "audio/mp4"
    return "audio/mpeg" if len(data) > 1 and data[0] == 0xFF and data[1] & 0xE6 == 0xE2 else ""


def office_type(archive: BinaryIO, name: str) -> str | None:
    try:
        opened = zipfile.ZipFile(archive)
        members = opened.namelist()
        # OpenDocument and EPUB state their type. That of a template begins with that of its document.
        stated = opened.open("mimetype").read(_LONGEST_MEDIA_TYPE).strip() if "mimetype" in members else b""
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise InvalidInput(f"{name} is damaged or cut short. Save it again.", code="unreadable_file") from None
    if found := next((each for each in (ODT, ODS, EPUB) if stated.startswith(each.encode())), None):
        return found
    listing = "\n".join(members)
    return next((kind for kind, part in _OFFICE_PARTS.items() if re.search(f"^{part}$", listing, re.M)), None)
