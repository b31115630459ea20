import asyncio
from typing import Annotated

import pytest
from fastapi import FastAPI, Form, Response
from fastapi.responses import JSONResponse

from odel.errors import InvalidInput, Unavailable, UpstreamFailed
from odel_gateway.upstream import searxng
from odel_gateway.upstream.searxng import WebResult, search_web
from tests.support.servers import Served, free_ports

RESULTS = [
    {"url": "https://example.org/a", "title": "Tea", "content": "A hot\n drink.", "engine": "brave", "score": 2.0},
    {"url": None, "title": "No link"},
    {"url": "https://example.org/b", "title": "", "content": None},
    {"url": "https://example.org/c", "title": "Cake"},
]


@pytest.fixture(scope="module")
def url():
    app = FastAPI()

    @app.post("/searx/search")
    async def search(q: Annotated[str, Form()], format: Annotated[str, Form()]):
        assert format == "json"
        if q == "slow":
            await asyncio.sleep(0.3)
        if q.isdigit():
            return Response("<html></html>", int(q))
        failed = [["google", "CAPTCHA"]] if q in ("green tea", "blocked") else []
        return JSONResponse(
            {"query": q, "results": RESULTS if q == "green tea" else [], "unresponsive_engines": failed}
        )

    with Served(app) as server:
        yield f"{server.url}/searx/"


@pytest.mark.parametrize("query", ["green tea", "!!green tea !!"])
def test_results_come_in_order_up_to_the_limit(url, query, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "unusable://")
    assert asyncio.run(search_web(url, query, limit=2)) == [
        WebResult("Tea", "https://example.org/a", "A hot drink."),
        WebResult("https://example.org/b", "https://example.org/b", ""),
    ]


def test_finding_nothing_is_no_failure(url):
    assert asyncio.run(search_web(url, "nothing")) == []


def test_an_empty_query_is_refused(url):
    with pytest.raises(InvalidInput, match="empty"):
        asyncio.run(search_web(url, " "))


@pytest.mark.parametrize(
    ("query", "error", "remedy"),
    [
        ("403", UpstreamFailed, "json to search.formats"),
        ("429", UpstreamFailed, "limiter"),
        ("500", UpstreamFailed, "HTTP 500"),
        ("200", UpstreamFailed, "JSON"),
        ("blocked", Unavailable, "google: CAPTCHA"),
    ],
)
def test_a_failure_names_the_setting_and_the_remedy(url, query, error, remedy):
    with pytest.raises(error, match=f"ODEL_SEARXNG_URL.*{remedy}"):
        asyncio.run(search_web(url, query))


def test_a_slow_server_is_unavailable(url, monkeypatch):
    monkeypatch.setattr(searxng, "TIMEOUT_S", 0.05)
    with pytest.raises(Unavailable, match="did not answer"):
        asyncio.run(search_web(url, "slow"))


def test_a_stopped_server_is_unavailable():
    with pytest.raises(Unavailable, match=r"ODEL_SEARXNG_URL.*Start it"):
        asyncio.run(search_web(f"http://127.0.0.1:{free_ports(1)[0]}", "tea"))
