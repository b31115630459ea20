"""OpenDocument, as LibreOffice saves it. odfpy and pandas read it without its styles, and so without strikes."""

from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.file import File
from odel_rag.readers.markup import descendants


def content_member(file: File) -> Member:
    archive = Archive(file)
    manifest = Member(archive, "META-INF/manifest.xml")
    if manifest.path in archive and next(descendants(manifest.root, "encryption-data"), None) is not None:
        raise file.encrypted()
    return Member(archive, "content.xml")
