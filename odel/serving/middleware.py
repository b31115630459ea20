"""Plain ASGI middleware, which unlike Starlette's base class leaves streams and disconnects alone."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odel.errors import Unauthorized
from odel.serving.errors import error_response, report


@dataclass
class CatchAll:
    """Answers for unexpected exceptions. Starlette's own handler sits outside CORS, where a page cannot read it."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def note_start(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self.app(scope, receive, note_start)
        except Exception as error:
            if started or scope["type"] != "http":
                raise
            await error_response(report(error))(scope, receive, send)


@dataclass
class RequireToken:
    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != "/ready" and not bears(Headers(scope=scope), self.token):
            refusal = Unauthorized("Send this service's ODEL_SERVICE_TOKEN as 'Authorization: Bearer'.")
            return await error_response(refusal)(scope, receive, send)
        await self.app(scope, receive, send)


def bearer_token(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def bears(headers: Headers, token: str) -> bool:
    return secrets.compare_digest((bearer_token(headers) or "").encode(), token.encode())
