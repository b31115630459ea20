"""Reading a service's answers. Whatever is wrong with one becomes an `OdelError` that names the service."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from odel.errors import Busy, InvalidInput, OdelError, Unavailable, UpstreamFailed, not_ready, rebuild
from odel.wire.common import ErrorBody, ServiceHealth

Model = TypeVar("Model", bound=BaseModel)

_EXTERNAL_ERRORS = {400: InvalidInput, 422: InvalidInput, 429: Busy, 502: Unavailable, 503: Unavailable}


@dataclass(frozen=True)
class Contract:
    name: str
    env_prefix: str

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
            return rebuild(ErrorBody.model_validate_json(body).error, status)
        kind = _EXTERNAL_ERRORS.get(status or 0, UpstreamFailed)
        return kind(f"The {self.name} service answered {f'HTTP {status}' if status else 'with an error'}: {body[:300]}")

    def down(self, cause: BaseException | None = None) -> ServiceHealth:
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            detail = "Its certificate is not trusted, or is for another name. SSL_CERT_FILE names your own authority."
        else:
            detail = f"It does not answer. Start it, or correct {self.env_prefix}URL."
        return ServiceHealth(status="down", detail=detail)

    def lost(self, cause: BaseException | None = None) -> Unavailable:
        return not_ready(self.name, self.down(cause))
