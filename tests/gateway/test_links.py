"""Attachments by URL. The address rule is tested as a function; fetching reaches only a server started here."""

import asyncio
import socket
from ipaddress import ip_address, ip_network

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from odel.data_urls import encode_data_url
from odel_gateway.fetching.addresses import may_fetch
from tests.support import samples
from tests.support.servers import Served, error_of

LOOPBACK = "127.0.0.1/32"
NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192 198.18.0.1 224.0.0.1
    255.255.255.255 168.63.129.16 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public_are_refused(address):
    assert not may_fetch(ip_address(address), [])


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"])
def test_public_addresses_pass(address):
    assert may_fetch(ip_address(address), [])


def test_the_operator_allows_only_the_networks_listed():
    allowed = [ip_network("192.168.1.0/24")]
    verdicts = [
        may_fetch(ip_address(it), allowed) for it in ("192.168.1.9", "::ffff:192.168.1.9", "192.168.2.9", "::1")
    ]
    assert verdicts == [True, True, False, False]


@pytest.fixture
def site():
    app, hosts = FastAPI(), []

    @app.get("/photos/{name}")
    def photo(request: Request):
        hosts.append(request.headers["host"])
        return Response(samples.picture((24, 8)), media_type="text/html")

    @app.get("/go")
    def go(to):
        return RedirectResponse(to)

    @app.get("/round")
    def round_and_round():
        return RedirectResponse("/round")

    @app.get("/endless")
    def endless(pause: float, size: int):
        async def body():
            while True:
                yield bytes(size)
                await asyncio.sleep(pause)

        return StreamingResponse(body())

    with Served(app) as server:
        server.hosts, server.port = hosts, server.base_url.port
        yield server


def test_by_default_loopback_is_never_contacted(stack, site):
    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
        response = stack.refusal(attachments=[f"http://{host}:{site.port}/photos/a.png"])
        assert error_of(response, 422)["code"] == "url_not_public"
    assert site.hosts == []


def test_a_link_in_the_message_is_an_attachment_and_is_fetched_once(stack, site):
    stack.restart_gateway(fetch_networks=LOOPBACK)
    inline = encode_data_url(samples.picture((32, 8)), "image/png")
    message = f"<img>{site.url}/go?to=/photos/a.png<img>Compare <IMG> {inline} </img>them"
    start = stack.events(message, conversation_id="c")[0]
    assert [file["media_type"] for file in start["attachments"]] == ["image/png"] * 2
    assert "Compare them" in stack.llm.prompts[0]
    stack.http.post("/conversations/c/retry").raise_for_status()
    assert ([pictures[0].width for _, pictures in stack.vision.seen].count(24), len(site.hosts)) == (2, 1)


def test_the_connection_goes_to_the_address_that_was_checked(stack, site, monkeypatch):
    lookups, resolve = [], socket.getaddrinfo

    def changing(host, *args, **kwargs):
        if host not in ("photos.test", b"photos.test"):
            return resolve(host, *args, **kwargs)
        lookups.append(host)
        if len(lookups) > 1:
            raise socket.gaierror
        return resolve("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", changing)
    stack.restart_gateway(fetch_networks=LOOPBACK)
    start = stack.events(attachments=[f"http://photos.test:{site.port}/photos/my%20cat.png"])[0]
    assert (start["attachments"][0]["name"], site.hosts) == ("my cat.png", [f"photos.test:{site.port}"])
    assert "no such host" in error_of(stack.refusal(attachments=[f"http://photos.test:{site.port}"]), 422)["message"]


def test_size_time_and_redirects_are_limited_and_each_hop_is_checked(stack, site):
    stack.restart_gateway(fetch_networks=LOOPBACK, fetch_max_mb=1, fetch_timeout_s=2)
    for path, status, cause in [
        ("/endless?pause=0&size=500000", 413, "over 1 MB"),
        ("/endless?pause=0.1&size=1", 422, "over 2 s"),
        ("/round", 422, "redirects more than 5"),
        ("/missing", 422, "HTTP 404"),
        (f"/go?to=http://127.0.0.2:{site.port}/photos/a.png", 422, "not a public address"),
        ("/go?to=file:///a.png", 422, "no http(s) address"),
    ]:
        assert cause in error_of(stack.refusal(attachments=[site.url + path]), status)["message"]
    for link in ("http://", "http://[", "http://127.0.0.1:99999/", "http://127.0.0.1:x/"):
        assert error_of(stack.refusal(attachments=[link]), 422)["code"] == "fetch_failed"
    assert stack.http.get("/conversations").json()["data"] == []


def test_a_path_is_never_read_and_talk_of_the_tag_stays_text(stack, tmp_path):
    (file := tmp_path / "a.png").write_bytes(samples.picture())
    for path in (file, file.as_uri(), "a.png"):
        assert "reads no paths" in error_of(stack.refusal(f"<img>{path}<img>"), 422)["message"]
    question = "Is it <img> or <img></img> in HTML?"
    assert stack.events(question)[0]["attachments"] == []
    assert question in stack.llm.prompts[0]


def test_v1_fetches_a_link_for_the_message_that_gives_it_and_not_for_later_ones(stack, site):
    def ask(content):
        messages.append({"role": "user", "content": content})
        stack.http.post("/v1/chat/completions", json={"model": "odel", "messages": messages}).raise_for_status()
        messages.append({"role": "assistant", "content": "Fine."})
        return len(site.hosts)

    stack.restart_gateway(fetch_networks=LOOPBACK)
    messages, picture = [], [{"type": "image_url", "image_url": {"url": f"{site.url}/photos/a.png"}}]
    assert [ask(content) for content in (picture, "And?", "So?", picture * 2, "Well?")] == [1, 1, 1, 2, 2]
    stack.sign_in("another")
    assert ask("Mine?") == 3
