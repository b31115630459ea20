"""Web search through the JSON API of the operator's SearXNG."""

import asyncio
from dataclasses import dataclass

import httpx
from pydantic import BaseModel, ValidationError

from odel.errors import InvalidInput, Unavailable, UpstreamFailed, first_line

TIMEOUT_S = 15.0

_SERVER = "SearXNG at ODEL_SEARXNG_URL"
_REMEDIES = {
    401: "Put its user and password in the address.",
    403: "Add json to search.formats in its settings.yml, and restart it.",
    429: "Set server.limiter to false in its settings.yml, or add Odel's address to pass_ip in its limiter.toml.",
}
_CHECK = "Check that the address is SearXNG's own, and see its log."


@dataclass(frozen=True)
class WebResult:
    title: str
    url: str
    snippet: str


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Answer(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[tuple[str, str]] = []


async def search_web(base_url: str, query: str, *, limit: int = 5) -> list[WebResult]:
    # SearXNG takes a word that starts with !! as an order to redirect to another site.
    words = [plain for word in query.split() if (plain := word.lstrip("!") if word.startswith("!!") else word)]
    if not words:
        raise InvalidInput("The query is empty. Give some words to search for.")
    answer = await _ask(base_url, " ".join(words))
    # It answers 200 even when every engine has failed.
    if not answer.results and answer.unresponsive_engines:
        failures = ", ".join(f"{engine}: {cause}" for engine, cause in answer.unresponsive_engines)[:300]
        raise Unavailable(
            f"{_SERVER} found nothing, and engines failed ({failures}). Retry, or enable others in its settings.yml."
        )
    return [
        WebResult(" ".join((result.title or result.url).split()), result.url, " ".join((result.content or "").split()))
        for result in answer.results
        if result.url
    ][:limit]


async def _ask(base_url: str, query: str) -> _Answer:
    url = base_url.rstrip("/").removesuffix("/search") + "/search"
    try:
        async with asyncio.timeout(TIMEOUT_S), httpx.AsyncClient(trust_env=False, timeout=None) as client:
            # In a form, the query stays out of the logs of requests.
            response = await client.post(url, data={"q": query, "format": "json"})
    except TimeoutError:
        raise Unavailable(f"{_SERVER} did not answer in {TIMEOUT_S:g} s. Try again, or see its log.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"{_SERVER} is out of reach ({first_line(error)}). Start it, or fix the address.") from None
    if not response.is_success:
        remedy = _REMEDIES.get(response.status_code, _CHECK)
        raise UpstreamFailed(f"{_SERVER} answered HTTP {response.status_code}. {remedy}")
    try:
        return _Answer.model_validate_json(response.content)
    except ValidationError:
        raise UpstreamFailed(f"{_SERVER} did not answer with search results in JSON. {_CHECK}") from None
