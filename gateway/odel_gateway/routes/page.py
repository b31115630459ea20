import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Request, Response

from odel.errors import NotFound
from odel.serving.bodies import documented, read_fields
from odel.serving.disconnects import while_connected
from odel.wire.gateway import Markdown, Rendered
from odel_gateway.web import highlighting, markdown

router = APIRouter(tags=["page"])

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types markdown"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# Its own, so that long texts never take the threads that turns need.
_RENDERERS = ThreadPoolExecutor(2, thread_name_prefix="markdown")
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.get("/", include_in_schema=False)
async def page() -> Response:
    return await asset("index.html")


@router.get("/static/{name}", include_in_schema=False)
async def asset(name: str) -> Response:
    if name not in _assets():
        raise NotFound("The page has no such file. Reload it.")
    return Response(_assets()[name], media_type=_MEDIA_TYPES[name.rpartition(".")[2]], headers=_HEADERS)


@router.post("/markdown", openapi_extra=documented(Markdown))
async def render_markdown(request: Request) -> Rendered:
    """A reply as sanitised HTML, with its code highlighted for /static/highlight.css."""
    text = (await read_fields(request, Markdown)).text
    return Rendered(html=await while_connected(request, _rendered(text)))


async def _rendered(text: str) -> str:
    return await asyncio.get_running_loop().run_in_executor(_RENDERERS, markdown.render, text)


@cache
def _assets() -> dict[str, bytes]:
    stored = {file.name: file.read_bytes() for file in (files("odel_gateway.web") / "static").iterdir()}
    return stored | {"highlight.css": highlighting.highlighting_styles().encode()}
