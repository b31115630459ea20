"""MSG, in which each property of a message is a stream. extract-msg is under the GPL, so they are looked up here."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import Any

import compressed_rtf

from odel_rag.parts import Content
from odel_rag.readers.decoding import declared_text
from odel_rag.readers.file import File
from odel_rag.readers.mail import mime
from odel_rag.readers.mail.letters import DECRYPT_IT, Body, Letter, parts_of
from odel_rag.readers.omissions import Omission

# The numbers of properties, from Microsoft's MS-OXPROPS.
_CLASS, _SUBJECT, _SENT, _RECEIVED = 0x001A, 0x0037, 0x0039, 0x0E06
_SENDER_NAME, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_RECIPIENT_KIND, _NAME, _ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_INTERNET_CODE_PAGE, _CODE_PAGE = 0x3FDE, 0x3FFD
_ATTACHED, _FILE_NAMES, _MEDIA_TYPE = 0x3701, (0x3707, 0x3704, _NAME), 0x370E
_RECIPIENT_KINDS = {1: "To", 2: "Cc", 3: "Bcc"}
# How many bytes stand before the properties of a fixed size.
_TOP_HEADER, _EMBEDDED_HEADER, _OTHER_HEADER = 32, 24, 8
_TIME_ZERO = datetime(1601, 1, 1, tzinfo=UTC)
_CHARSETS = {932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r", 21866: "koi8-u"}
_CHARSETS |= {50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030", 65001: "utf-8"}
_CHARSETS |= {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}
_CHARSETS |= {page: f"windows-{page}" for page in (874, *range(1250, 1259))}


class _Storage:
    """A message, a recipient or an attachment."""

    def __init__(self, container: Any, entry: Any, header: int, file: File, charset: str | None = None) -> None:
        self._container, self._file = container, file
        self._entries = {kid.name.lower(): kid for kid in entry.kids}
        fixed = self._stream("__properties_version1.0")[header:]
        self._fixed = {key: value for _, key, value in struct.iter_unpack("<HH4xQ", fixed[: len(fixed) // 16 * 16])}
        self._charset = self.charset(_CODE_PAGE) or self.charset(_INTERNET_CODE_PAGE) or charset

    def number(self, key: int) -> int:
        return int(self._fixed.get(key, 0)) % 2**32

    def time(self, key: int) -> datetime | None:
        return _TIME_ZERO + timedelta(microseconds=self._fixed[key] // 10) if self._fixed.get(key) else None

    def charset(self, key: int) -> str | None:
        return _CHARSETS.get(self.number(key))

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04x}0102")

    def text(self, *keys: int) -> str:
        """The first of these that it has."""
        for key in keys:
            if wide := self._stream(f"__substg1.0_{key:04x}001f"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self._stream(f"__substg1.0_{key:04x}001e").rstrip(b"\0"):
                return declared_text(replace(self._file, data=narrow), self._charset)
        return ""

    def inner(self, prefix: str, header: int = _OTHER_HEADER) -> Iterator["_Storage"]:
        entries = (entry for name, entry in sorted(self._entries.items()) if name.startswith(prefix))
        return (_Storage(self._container, entry, header, self._file, self._charset) for entry in entries)

    def _stream(self, name: str) -> bytes:
        if (entry := self._entries.get(name)) is None:
            return b""
        self._file.count_unpacked(entry.size)
        # openstream searches the directory from its start each time.
        return bytes(self._container._open(entry.isectStart, entry.size).read())


def read_container(container: Any, file: File) -> Content:
    letter = _letter(_Storage(container, container.root, _TOP_HEADER, file), file)
    if letter.is_encrypted:
        raise file.encrypted(DECRYPT_IT)
    return Content(list(parts_of(letter, file)))


def _letter(message: _Storage, file: File) -> Letter:
    recipients: dict[str, list[str]] = {kind: [] for kind in _RECIPIENT_KINDS.values()}
    for recipient in message.inner("__recip_"):
        kind = _RECIPIENT_KINDS.get(recipient.number(_RECIPIENT_KIND) % 16, "To")
        recipients[kind].append(_person(recipient, _NAME, _ADDRESSES))
    sent = message.time(_SENT) or message.time(_RECEIVED)
    headers = {"From": _person(message, _SENDER_NAME, _SENDER_ADDRESSES)}
    headers |= {kind: ", ".join(dict.fromkeys(people)) for kind, people in recipients.items()}
    letter = Letter(headers | {"Date": format_datetime(sent) if sent else "", "Subject": message.text(_SUBJECT)})
    for attachment in message.inner("__attach_"):
        name, data = attachment.text(*_FILE_NAMES), attachment.binary(_ATTACHED)
        embedded = next(attachment.inner(f"__substg1.0_{_ATTACHED:04x}000d", _EMBEDDED_HEADER), None)
        if attachment.text(_MEDIA_TYPE) == "multipart/signed":
            # A signed message is kept whole, as its only attachment.
            return replace(mime.letter_of(data, file), headers=letter.headers)
        if embedded and embedded.text(_CLASS):
            letter.attachments.append((name, _letter(embedded, file)))
        elif data:
            letter.attachments.append((name, data))
        else:
            file.omit(Omission.OBJECTS)
    if message.text(_CLASS).upper() == "IPM.NOTE.SMIME":
        return Letter(letter.headers, is_encrypted=True)
    letter.bodies.append(_body(message, file))
    return letter


def _body(message: _Storage, file: File) -> Body:
    if page := message.binary(_HTML).rstrip(b"\0"):
        return Body("html", declared_text(replace(file, data=page), message.charset(_INTERNET_CODE_PAGE)))
    if markup := message.text(_HTML):
        return Body("html", markup)
    if packed := message.binary(_RTF):
        file.count_unpacked(int.from_bytes(packed[4:8], "little"))
        return Body("rtf", compressed_rtf.decompress(packed).decode("latin-1"))
    return Body("plain", message.text(_PLAIN))


def _person(storage: _Storage, name_key: int, address_keys: tuple[int, ...]) -> str:
    """Exchange's own addresses have no @, and mean nothing to a reader."""
    name = storage.text(name_key)
    address = next((text for key in address_keys if "@" in (text := storage.text(key))), "")
    return f"{name} <{address}>" if name and address and address not in name else name or address
