"""Which reader a file goes to."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from odel import media
from odel.errors import UnsupportedMedia
from odel.inline import is_link
from odel_rag.readers.file import File

_BY_MEDIA_TYPE = {
    media.PDF: "pdf",
    media.DOCX: "word",
    media.PPTX: "slides",
    media.XLSX: "workbook",
    media.ODT: "opendocument.text",
    media.ODS: "opendocument.sheets",
    media.EPUB: "epub",
    media.RTF: "rtf",
    media.XLS: "compound",
    media.MSG: "compound",
}
# Most kinds of text cannot be told apart by their bytes. Banks and shops give the name XLS to text with tabs.
_SUFFIXES = {
    "plain": ".txt",
    "delimited": ".csv .tsv .xls",
    "html": ".htm .html .xhtml",
    "markdown": ".md .markdown",
    "records": ".jsonl .ndjson",
    "json_values": ".json",
    "mail.mime": ".eml .mbox .mbx",
    "subtitles": ".srt .vtt .ass .ssa",
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_OPENING_BYTES = 65536
_PROLOGUE = rb"(?:\xef\xbb\xbf)?(?>\s|<\?xml[^>]*>|<!--.*?-->)*+"
_PAGE = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head)[\s>]", re.I | re.S)
_TABLE = re.compile(_PROLOGUE + rb"<(?:table|meta|style|div|body)[\s>]", re.I | re.S)
_SERVER_CODE = re.compile(rb"<\?php|<%[=@ ]")
_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++")


def reader_for(file: File) -> str:
    """The name of its module."""
    media_type = media.identify(file.data, file.title)
    if media_type.kind == "image":
        return "photo"
    if media_type.kind != "document":
        raise UnsupportedMedia(f"{file.title} is {media_type.name}, not a document. Send {media.DOCUMENT_FORMATS}.")
    return _BY_MEDIA_TYPE.get(media_type.name) or _reader_for_text(file)


def _reader_for_text(file: File) -> str:
    """A link's name seldom ends in .html, and mail programs give their files no extension."""
    named, titled = (PurePosixPath(_path(name)) for name in (file.name, file.title))
    path, opening = named if named.suffix else titled, file.data[:_OPENING_BYTES]
    reader = _BY_SUFFIX.get(path.suffix.lower())
    is_page = _PAGE.match(opening) or (path.suffix.lower() == ".xls" and _TABLE.match(opening))
    if is_page and reader != "plain" and (is_link(file.name) or not _SERVER_CODE.search(file.data)):
        return "html"
    if reader:
        return reader
    if (headers := _HEADERS.match(opening.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))) and _is_mail(
        headers[0].lower()
    ):
        return "mail.mime"
    from odel_rag.readers.code import is_source

    return "code" if is_source(path) else "plain"


def _path(name: str) -> str:
    return urlsplit(name.replace("[", "").replace("]", "")).path if is_link(name) else name


def _is_mail(headers: bytes) -> bool:
    lines = b"\n" + headers
    return b"\nfrom:" in lines and any(name in lines for name in (b"\nmessage-id:", b"\nmime-version:", b"\nreceived:"))
