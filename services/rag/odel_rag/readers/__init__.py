"""From a file's bytes to its parts. Each parser is imported on first use, since every batch starts a new process."""

from dataclasses import replace
from importlib import import_module

from odel.errors import InvalidInput, OdelError, TooLarge, first_line
from odel_rag.parts import Content
from odel_rag.readers.choice import reader_for
from odel_rag.readers.file import File
from odel_rag.readers.omissions import notices_of


def read_file(file: File) -> Content:
    read = import_module(f"{__name__}.{reader_for(file)}").read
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
