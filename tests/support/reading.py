"""A file's bytes, through the readers and the chunker."""

from odel_rag.chunking import chunk
from odel_rag.readers import read_file
from odel_rag.readers.file import File, Limits


def read(data, name="it", text_field=None, **limits):
    return read_file(File(data.encode() if isinstance(data, str) else data, name, name, Limits(**limits), text_field))


def texts(*args, **options):
    return [piece.text for piece in chunk(read(*args, **options).parts)]


def lines(*args, **options):
    return [line for text in texts(*args, **options) for line in text.split("\n") if line]


def notices(*args, **options):
    return " ".join(notice.message for notice in read(*args, **options).notices)
