"""The id that follows one request through every service."""

import re
import secrets
from contextvars import ContextVar

REQUEST_ID_HEADER = "X-Request-ID"
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_FIT_FOR_AN_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)


def begin_request(offered_id: str = "") -> str:
    request_id.set(chosen := offered_id if _FIT_FOR_AN_ID.fullmatch(offered_id) else secrets.token_hex(16))
    return chosen
