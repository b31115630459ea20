"""Uploads go to the disk as they arrive."""

import io
import tempfile
from contextlib import aclosing
from email.message import Message
from email.utils import collapse_rfc2231_value
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request


async def read_form(request: Request, *, max_part_size: int, max_fields: int) -> FormData:
    """As `request.form`, which would keep a megabyte of each file in memory, and the rest in /tmp, often memory too."""
    try:
        async with aclosing(request.stream()) as stream:
            parser = _Parser(request.headers, stream, max_part_size=max_part_size, max_fields=max_fields)
            parser.spool = _Spool(getattr(request.app.state, "upload_folder", None))
            # Where `request.close` looks for it.
            request._form = form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
    return form


class _Spool:
    """All the files of a request, end to end in one without a name, since a process may have only so many open."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None

    def at(self, offset: int, whence: int = io.SEEK_SET) -> IO[bytes]:
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._file.seek(offset, whence)
        return self._file

    def close(self) -> None:
        if self._file:
            self._file.close()


class _Part(io.BufferedIOBase):
    """One file's stretch of the spool. A request's parts are used one at a time, and closed together."""

    def __init__(self, spool: _Spool) -> None:
        self._spool = spool
        self._start = self._size = self._position = 0

    def write(self, data: Any) -> int:
        file = self._spool.at(0, io.SEEK_END)
        self._start = file.tell() - self._size
        self._size += (written := file.write(data))
        file.flush()
        return written

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self._size - self._position)
        data = self._spool.at(self._start + self._position).read(left if size is None or size < 0 else min(size, left))
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._spool.close()
        super().close()


class _Parser(MultiPartParser):
    spool: _Spool

    def on_headers_finished(self) -> None:
        part = self._current_part
        name = _extended_filename(disposition := part.content_disposition or b"")
        # With no other name, it would be taken for a field.
        if name and b"filename" not in parse_options_header(disposition)[1]:
            part.content_disposition = disposition + b'; filename=""'
        super().on_headers_finished()
        if part.file:
            part.file.file.close()
            part.file.file, part.file.filename = cast(BinaryIO, _Part(self.spool)), name or part.file.filename
            self._files_to_close_on_error.append(cast(Any, part.file.file))


def _extended_filename(disposition: bytes) -> str | None:
    """`filename*=utf-8''…`. Forms should not use it, but .NET and older Python clients do for names beyond ASCII."""
    header = Message()
    header["Content-Disposition"] = disposition.decode("latin-1")
    try:
        parameters: list[tuple[str, Any]] = header.get_params([], "Content-Disposition")
        names = [
            collapse_rfc2231_value(value) for key, value in parameters if key == "filename" and type(value) is tuple
        ]
        return names[0].encode().decode() if names else None
    except (TypeError, ValueError):
        raise MultiPartException("The `filename*` of a file cannot be decoded") from None
