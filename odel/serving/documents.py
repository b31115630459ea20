"""The body that adds documents, which the gateway and rag both read."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.convertors import PathConvertor, register_url_convertor

from odel.errors import InvalidInput
from odel.serving.bodies import documented, is_multipart, read_json, read_multipart
from odel.wire.rag import LONGEST_ID, DocumentFiles, TextDocuments, UploadFields

DOCUMENTS_BODY = documented(TextDocuments, multipart=UploadFields)


class _AnyText(PathConvertor):
    """Starlette's `path` stops at a line break, which an id may hold."""

    regex = r"[\s\S]*"


register_url_convertor("any_text", _AnyText())
DOCUMENT_ID = "{document_id:any_text}"


@asynccontextmanager
async def read_documents(request: Request) -> AsyncIterator[TextDocuments | DocumentFiles]:
    if not is_multipart(request):
        yield await read_json(request, TextDocuments)
        return
    try:
        fields, uploads = await read_multipart(request, UploadFields)
        if not uploads:
            raise InvalidInput("There is no file in the request. Add one with -F file=@NAME.", param="file")
        # Browsers, curl and httpx all send a quotation mark in a file's name as %22.
        files = [((upload.filename or "file").replace("%22", '"'), upload.file) for upload in uploads]
        if any(len(name) > LONGEST_ID for name, _ in files):
            raise InvalidInput(f"A file's name is its id, which has at most {LONGEST_ID} characters.", param="file")
        yield DocumentFiles(files, fields.metadata, fields.text_field or None)
    finally:
        await request.close()
