"""Behind a real nginx."""

import ssl

import httpx
from sse_starlette import EventSourceResponse

from odel_gateway.upstream import replica
from tests.support.nginx import SHIPPED, certificate, nginx
from tests.support.scripted import Pause
from tests.support.servers import bearer, events_of
from tests.support.stack import check_turn


def test_with_default_buffering_events_arrive_at_once_and_a_slow_tool_keeps_the_stream(stack, tmp_path, monkeypatch):
    # nginx's minute of patience and the ping's 15 seconds, both made shorter.
    server = "server { listen 443; location / { proxy_pass http://127.0.0.1:8000; proxy_read_timeout 2s; } }"
    monkeypatch.setattr(EventSourceResponse, "DEFAULT_PING_INTERVAL", 0.2)
    stack.imagegen.pause = pause = Pause()
    stack.llm.will_choose("generate_image", prompt="a lion")
    with (
        nginx(tmp_path, server, stack.http.url) as port,
        httpx.stream("POST", f"http://127.0.0.1:{port}/chat", json={"message": "Draw"}, trust_env=False) as response,
    ):
        events = events_of(response)
        early = [next(events) for _ in range(3)]
        assert early[-1]["type"] == "tool_progress"
        assert not pause.abandoned.wait(2.5)
        pause.set()
        check_turn(whole := early + list(events))
    assert len(whole[-1]["images"]) == 1


def test_the_shipped_example_serves_the_gateway_and_a_node_over_tls(stack, tmp_path, monkeypatch):
    trust = ssl.create_default_context(cafile=certificate(tmp_path))

    def imagegen_health(url):
        stack.urls["imagegen"] = url
        stack.restart_gateway()
        return stack.http.get("/health").json()["services"]["imagegen"]

    with nginx(tmp_path, SHIPPED, stack.urls["imagegen"]) as node:
        assert "SSL_CERT_FILE" in imagegen_health(f"https://localhost:{node}")["detail"]
        monkeypatch.setattr(replica, "tls_context", lambda: trust)
        assert imagegen_health(f"https://127.0.0.1:{node}")["status"] == "down"
        assert imagegen_health(f"https://localhost:{node}")["replicas"] == 1
        with nginx(tmp_path, SHIPPED, stack.http.url) as port:
            origin = f"https://localhost:{port}"
            body = {"prompt": "a lion", "response_format": "url"}
            headers = bearer(stack.sign_in("ann")) | {"Origin": origin}
            with httpx.Client(verify=trust, trust_env=False) as http:
                url = http.post(f"{origin}/v1/images/generations", json=body, headers=headers).json()["data"][0]["url"]
                assert url.startswith(origin)
                assert http.get(url).headers["Content-Type"] == "image/png"
