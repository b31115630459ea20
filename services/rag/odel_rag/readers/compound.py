"""The container of XLS and MSG. One can hold the other, so only the streams at its top tell which a file is."""

import io

import olefile

from odel import media
from odel_rag.parts import Content
from odel_rag.readers.file import File


def read(file: File) -> Content:
    with olefile.OleFileIO(io.BytesIO(file.data)) as container:
        if container.exists("__properties_version1.0"):
            from odel_rag.readers.mail import outlook

            return outlook.read_container(container, file)
        for name in filter(container.exists, ("Workbook", "Book")):
            from odel_rag.readers import old_workbook

            return old_workbook.read_stream(container.openstream(name).read(), file)
    raise media.old_office_format(file.title)
