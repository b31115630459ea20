"""Text, as it was written."""

from odel_rag.parts import Content, Passage
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File


def read(file: File) -> Content:
    return Content([Passage(text_of(file))])
