from fastapi import APIRouter, Request
from fastapi.responses import FileResponse

from odel.serving.bodies import documented, only_upload, read_any
from odel.wire.common import StrictModel
from odel.wire.files import FileInfo
from odel_gateway.state import Asker, Gateway, Owner
from odel_gateway.turns.attachments import inspect

router = APIRouter(prefix="/files", tags=["files"])

# An uploaded page is stored as text/plain. A browser must not guess otherwise, nor run anything if it does.
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; media-src 'self'; style-src 'unsafe-inline'; "
    "sandbox allow-same-origin allow-downloads",
    "Cache-Control": "private",
    "Referrer-Policy": "no-referrer",
}


@router.post("", status_code=201, openapi_extra=documented(multipart=StrictModel))
async def upload_file(request: Request, gateway: Gateway, caller: Asker) -> FileInfo:
    """Multipart, with one `file`. Its id can then be among a turn's `attachments`."""
    try:
        _, uploads = await read_any(request, StrictModel)
        upload = only_upload(uploads, "file")
        file = await inspect(upload.filename or "file", upload.file)
        return caller.signed(await gateway.store.files.add(caller.owner, file))
    finally:
        await request.close()


@router.get("/{file_id}")
async def download_file(file_id: str, gateway: Gateway, owner: Owner) -> FileResponse:
    file = await gateway.store.files.get(owner, file_id)
    return FileResponse(
        await gateway.store.files.existing_path(file.id),
        media_type=file.media_type,
        filename=file.name,
        content_disposition_type="attachment" if file.kind == "document" else "inline",
        headers=_INERT,
    )


@router.delete("/{file_id}", status_code=204)
async def delete_file(file_id: str, gateway: Gateway, owner: Owner) -> None:
    await gateway.chat.erase_file(owner, file_id)
