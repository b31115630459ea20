"""From a file's bytes to its parts. Each parser is imported on first use, since every batch starts a new process."""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath

from odel import media
from odel.errors import InvalidInput, OdelError, TooLarge, UnsupportedMedia, first_line
from odel_rag.parts import Content
from odel_rag.readers.file import File
from odel_rag.readers.omissions import notices_of

_BY_MEDIA_TYPE = {media.PDF: "pdf", media.DOCX: "word", media.PPTX: "slides", media.XLSX: "workbook"}
# The kinds of text cannot be told apart by their bytes.
_BY_SUFFIX = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".htm": "html",
    ".html": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".jsonl": "records",
    ".ndjson": "records",
}


def read_file(file: File) -> Content:
    read = import_module(f"{__name__}.{_reader_for(file)}").read
    try:
        content: Content = read(file)
    except OdelError:
        raise
    # A parser's errors for a damaged file are of no fixed class.
    except Exception as error:
        if isinstance(error, RecursionError) or "Excessive depth" in str(error):
            raise TooLarge(f"{file.title} is nested too deeply to be read. Save it in a simpler form.") from None
        message = f"{file.title} is damaged ({first_line(error).rstrip('.')}). Save it again."
        raise InvalidInput(message, code="unreadable_file") from error
    file.limits.check_characters(sum(part.characters for part in content.parts), file.title)
    return replace(content, notices=[*file.tally.notices, *notices_of(file.tally.omissions, file.title)])


def _reader_for(file: File) -> str:
    media_type = media.identify(file.data, file.title)
    if media_type.kind != "document":
        raise UnsupportedMedia(f"{file.title} is {media_type.name}, not a document. Send {media.DOCUMENT_FORMATS}.")
    suffix = PurePosixPath(file.name).suffix or PurePosixPath(file.title).suffix
    return _BY_MEDIA_TYPE.get(media_type.name) or _BY_SUFFIX.get(suffix.lower(), "plain")
