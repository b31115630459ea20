"""EML, and mbox, which is such messages one after another."""

import codecs
import email.policy
import re
from dataclasses import replace
from email.headerregistry import ContentDispositionHeader, ContentTypeHeader, HeaderRegistry
from email.message import EmailMessage
from email.parser import BytesParser
from typing import Any, cast

from odel import media
from odel_rag.parts import Content, Part, Passage, counted
from odel_rag.readers.decoding import declared_text, text_of
from odel_rag.readers.file import File
from odel_rag.readers.mail.letters import DECRYPT_IT, HEADERS, Body, Letter, parts_of

# Some programs leave a line of the text that begins with "From " as it is, so the time must be there too.
_SEPARATOR = re.compile(rb"^From \S* [^\n]{0,40}\d\d:\d\d[^\n]*\n(?=[!-9;-~]++:)", re.M)
_QUOTED_FROM = re.compile(rb"^>(>*+From )", re.M)
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SUFFIXES = {"text/html": ".html", "text/csv": ".csv", "application/json": ".json"}

# Addresses and dates stay as they were written. The parsers for those fail on many a real one.
_HEADER_TYPES = HeaderRegistry(use_default_map=False)
_HEADER_TYPES.map_to_type("content-type", cast(Any, ContentTypeHeader))
_HEADER_TYPES.map_to_type("content-disposition", cast(Any, ContentDispositionHeader))
_PARSER = BytesParser(policy=email.policy.default.clone(header_factory=_HEADER_TYPES))


def read(file: File) -> Content:
    data = _without_byte_order_mark(file.data).lstrip()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if not _SEPARATOR.match(data):
        letter = letter_of(data, file)
        if letter.is_encrypted and not letter.bodies:
            raise file.encrypted(DECRYPT_IT)
        if not any(letter.headers.values()) and not letter.attachments and b"content-type:" not in data.lower():
            return Content([Passage(text_of(file))])
        return Content(list(parts_of(letter, file)))
    messages = _SEPARATOR.split(data)[1:]
    parts: list[Part] = []
    for number, message in enumerate(messages, start=1):
        letter = letter_of(_QUOTED_FROM.sub(rb"\1", message), file)
        parts += parts_of(letter, file, ", ".join(filter(None, [f"message {number}", letter.subject])))
    return Content(parts, f"a mailbox with {counted(len(messages), 'message')}")


def letter_of(data: bytes, file: File) -> Letter:
    return _letter(_PARSER.parsebytes(data), file)


def _without_byte_order_mark(data: bytes) -> bytes:
    """An editor may have saved the message again."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return media.decode_text(data).encode() if is_utf16 else data.removeprefix(codecs.BOM_UTF8)


def _letter(message: EmailMessage, file: File) -> Letter:
    letter = Letter({name: ", ".join(map(str, message.get_all(name, []))) for name in HEADERS})
    _collect(message, letter, file)
    return letter


def _collect(part: EmailMessage, letter: Letter, file: File) -> None:
    kind, name = part.get_content_type(), part.get_filename() or ""
    inner = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
    if kind in _ENCRYPTED and part.get_param("smime-type") != "signed-data":
        letter.is_encrypted = True
    elif kind in ("message/rfc822", "message/global") and inner:
        forwarded = _letter(inner[0], file)
        letter.attachments.append((name or forwarded.subject, forwarded))
    elif kind == "multipart/alternative" and inner:
        _collect(max(reversed(inner), key=_richness), letter, file)
    elif inner:
        for each in inner:
            _collect(each, letter, file)
    elif kind not in _SIGNATURES:
        if encoding := part["Content-Transfer-Encoding"]:
            # With a space after its name, the parser would leave the content encoded.
            part.replace_header("Content-Transfer-Encoding", str(encoding).strip())
        data, charset = cast(bytes, part.get_payload(decode=True) or b""), part.get_content_charset()
        is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
        if is_text and not (name or part.is_attachment()):
            text = declared_text(replace(file, data=data), charset)
            letter.bodies.append(Body("html", text) if kind == "text/html" else Body("plain", _unwrapped(text, part)))
        else:
            if charset and kind.startswith("text/") and not data.isascii():
                data = declared_text(replace(file, data=data), charset).encode()
            letter.attachments.append((name or kind.replace("/", " ") + _SUFFIXES.get(kind, ""), data))


def _richness(alternative: EmailMessage) -> int:
    """Only HTML shows what was struck out or raised, and where a table's cells lie."""
    kind = alternative.get_content_type()
    has_content = alternative.is_multipart() or bool(str(alternative.get_payload()).strip())
    return has_content * (2 if kind == "text/html" or alternative.is_multipart() else kind == "text/plain")


def _unwrapped(text: str, part: EmailMessage) -> str:
    """In flowed text, a line that ends in a space goes on in the next."""
    if str(part.get_param("format", "")).lower() != "flowed":
        return text
    joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return re.sub(r"(?<!^--) \r?\n(?:>++ ?)?", joint, text, flags=re.M)
