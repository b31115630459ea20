"""Reading a service's answers. Whatever is wrong with one becomes an `OdelError` that names the service."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from odel.errors import Busy, InvalidInput, OdelError, TooLarge, Unavailable, UpstreamFailed, not_ready, rebuild
from odel.wire.common import ErrorBody, ServiceHealth

Model = TypeVar("Model", bound=BaseModel)

_EXTERNAL_ERRORS = {400: InvalidInput, 413: TooLarge, 422: InvalidInput, 429: Busy, 502: Unavailable, 503: Unavailable}
# llama-server has a type for it, while vLLM and LM Studio say it only in words.
_OVERFLOW = re.compile(r"exceed_context_size|maximum (context|model) length|context (size|length|window).{0,20}exceed")
_LONGEST_MESSAGE = 500

STALLED = "backend_stalled"


class _ExternalError(BaseModel):
    """Servers agree on little more than having a message somewhere."""

    message: str = Field(validation_alias=AliasChoices(AliasPath("error", "message"), "message", "error", "detail"))
    type: str | None = Field(None, validation_alias=AliasChoices(AliasPath("error", "type"), "type"))
    code: int | str | None = Field(None, validation_alias=AliasChoices(AliasPath("error", "code"), "code"))


@dataclass(frozen=True)
class Contract:
    name: str
    env_prefix: str

    @property
    def is_for_chat(self) -> bool:
        return self.name.partition(":")[0] in ("llm", "vision")

    def parse(self, content: bytes | str, answer: type[Model]) -> Model:
        try:
            return answer.model_validate_json(content)
        except ValidationError as error:
            raise UpstreamFailed(
                f"The {self.name} service answered in a format that Odel does not know. Check {self.env_prefix}URL."
            ) from error

    def checked(self, response: httpx.Response) -> httpx.Response:
        if not response.is_success:
            raise self.refusal(response)
        return response

    def refusal(self, response: httpx.Response) -> OdelError:
        if response.status_code in (401, 403):
            return UpstreamFailed(
                f"The {self.name} service refused the gateway's key. "
                f"Check ODEL_SERVICE_TOKEN or {self.env_prefix}API_KEY."
            )
        return self.error_in(response.text, response.status_code)

    def error_in(self, body: str, status: int | None = None) -> OdelError:
        with suppress(ValidationError):
            # Odel's own errors always have a code in words.
            if (info := ErrorBody.model_validate_json(body).error).code and not info.code.isdigit():
                return rebuild(info, status)
        try:
            error = _ExternalError.model_validate_json(body)
        except ValidationError:
            error = _ExternalError.model_construct(message=body)
        # In the middle of a stream, only the code can tell the status.
        status = status or (int(error.code) if error.code and str(error.code).isdecimal() else None)
        how = f"HTTP {status}" if status else "with an error"
        message = f"The {self.name} service answered {how}: {error.message[:_LONGEST_MESSAGE]}"
        if _OVERFLOW.search(f"{error.type} {error.message}".lower()):
            return TooLarge(message, code="context_length_exceeded", param="messages")
        return _EXTERNAL_ERRORS.get(status or 0, UpstreamFailed)(message)

    def stalled(self, seconds: float) -> Unavailable:
        return Unavailable(
            f"The {self.name} service sent nothing for {seconds:g} seconds. Restart it, or if it is only slow, raise "
            f"{self.env_prefix}STALL_TIMEOUT_S.",
            code=STALLED,
        )

    def down(self, cause: BaseException | None = None) -> ServiceHealth:
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            detail = "Its certificate is not trusted, or is for another name. SSL_CERT_FILE names your own authority."
        else:
            detail = f"It does not answer. Start it, or correct {self.env_prefix}URL."
        return ServiceHealth(status="down", detail=detail)

    def lost(self, cause: BaseException | None = None) -> Unavailable:
        return not_ready(self.name, self.down(cause))
