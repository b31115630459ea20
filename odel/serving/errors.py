"""The one error shape, for our own errors and for the framework's."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from odel.errors import ClientError, InvalidInput, OdelError, Unauthorized, explain
from odel.wire.common import ErrorBody

logger = logging.getLogger(__name__)


def error_response(error: OdelError, headers: Mapping[str, str] | None = None) -> JSONResponse:
    retry = {"Retry-After": str(error.retry_after_s)} if error.retry_after_s else {}
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else {}
    body = ErrorBody(error=error.info()).model_dump()
    return JSONResponse(body, error.status, {**retry, **challenge, **(headers or {})})


def report(error: BaseException) -> OdelError:
    """What to tell the client. An error that we did not expect goes to the log as well."""
    explained = explain(error)
    if type(explained) is OdelError:
        logger.error("Unexpected error", exc_info=error)
    return explained


def invalid_input(problems: Sequence[Mapping[str, Any]]) -> ClientError:
    """The first of pydantic's complaints, naming its field."""
    problem = problems[0]
    location = [str(part) for part in problem["loc"]]
    field = ".".join(location[1:] if location[1:] and location[0] in ("body", "query", "path", "header") else location)
    match problem["type"]:
        case "json_invalid":
            cause = problem["ctx"]["error"]
            return ClientError(f"The body is not valid JSON: {cause}. Check its quotes.", code="invalid_json")
        case "extra_forbidden":
            message = f"Unknown field '{field}'. Check its spelling against /docs."
            return InvalidInput(message, code="unknown_field", param=field)
        case "missing":
            return InvalidInput(f"'{field}' is missing. Add it.", code="missing_field", param=field)
        case _:
            return InvalidInput(f"Invalid '{field or 'body'}': {problem['msg']}.", param=field or None)


def install_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(OdelError)
    async def _ours(_: Request, error: OdelError) -> JSONResponse:
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def _validation(_: Request, error: RequestValidationError) -> JSONResponse:
        return error_response(invalid_input(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def _gone(_: Request, error: ClientDisconnect) -> JSONResponse:
        return error_response(ClientError("The connection closed before the whole body arrived. Send it again."))

    @app.exception_handler(HTTPException)
    async def _framework(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI wraps whatever is raised while it reads a body, our size limit included.
        if isinstance(error.__cause__, OdelError):
            return error_response(error.__cause__)
        refusal = ClientError(
            f"{request.method} {request.url.path}: {error.detail.rstrip('.')}. /docs lists the routes.",
            code={404: "not_found", 405: "method_not_allowed"}.get(error.status_code),
        )
        refusal.status = error.status_code
        return error_response(refusal, error.headers)
