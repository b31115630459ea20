"""A backend that refuses, hangs, or ends its reply badly."""

import asyncio
import json
import time
from types import SimpleNamespace

import pytest
from fastapi.responses import JSONResponse

from odel.errors import Unavailable
from odel_gateway.settings import Endpoint, GatewaySettings, UpstreamSettings
from odel_gateway.upstream import Services, replica
from odel_gateway.upstream.contract import Contract
from tests.support.other_server import HANG, finish
from tests.support.scripted import Pause
from tests.support.servers import error_of
from tests.support.stack import notice_codes

# As llama-server b9222 sends it.
OVERFLOW = {
    "code": 400,
    "message": "request (12019 tokens) exceeds the available context size (4096 tokens), try increasing it",
    "type": "exceed_context_size_error",
}
TOO_LONG = "This model's maximum context length is 4096 tokens."


@pytest.mark.parametrize(
    ("status", "body", "expected", "ending"),
    [
        (400, {"error": OVERFLOW}, (413, "context_length_exceeded"), OVERFLOW["message"]),
        (400, {"object": "error", "message": TOO_LONG, "code": 400}, (413, "context_length_exceeded"), TOO_LONG),
        (400, {"error": {"code": 400, "message": "Bad grammar"}}, (422, "invalid_input"), "Bad grammar"),
        (None, {"error": {"code": 503, "message": "Loading"}}, (503, "service_unavailable"), "Loading"),
        (429, {"error": {"code": "429", "message": "Wait"}}, (429, "queue_full"), "Wait"),
        (500, {"error": {"code": None, "type": "api_error", "message": "No RAM"}}, (502, "upstream_failed"), "No RAM"),
        (404, {"error": "No model"}, (502, "upstream_failed"), "No model"),
        (422, {"detail": "No field"}, (422, "invalid_input"), "No field"),
        (500, [1], (502, "upstream_failed"), "[1]"),
    ],
)
def test_another_servers_error_keeps_its_message_and_its_meaning(status, body, expected, ending):
    error = Contract("llm", "ODEL_LLM_").error_in(json.dumps(body), status)
    assert (error.status, error.code) == expected
    assert error.message.endswith(f": {ending}")


def test_an_overflow_reaches_the_client_before_a_stream_or_within_it(stack, other):
    stack.restart_gateway(backends={"big": {"url": other.url}})
    other.replies += [JSONResponse({"error": OVERFLOW}, 400), [json.dumps({"error": OVERFLOW})]]
    body = {"model": "big", "messages": [{"role": "user", "content": "hi"}]}
    assert error_of(stack.http.post("/v1/chat/completions", json=body), 413)["code"] == "context_length_exceeded"
    assert stack.chat("hi", model="big", tools=[])["error"]["code"] == "context_length_exceeded"


def test_a_reply_that_is_broken_off_filtered_or_empty_costs_a_notice(stack, other):
    stack.restart_gateway(backends={"big": {"url": other.url, "driver": "native"}})
    call = {"tool_calls": [{"function": {"name": "calculate", "arguments": '{"expression": "6*7"}'}}]}
    for replies, text, calls, code in [
        ([[{"content": "It is"}, finish("abort")]], "It is", 0, "reply_aborted"),
        ([[call, finish("abort")]], "", 0, "reply_aborted"),
        ([[finish("content_filter")]], "", 0, "reply_filtered"),
        ([[finish("stop")]], "", 0, "reply_empty"),
        ([[{"reasoning": "Hm."}, {"content": "\n"}, finish("stop")]], "\n", 0, "reply_empty"),
        ([[{"content": "Wait."}, call], []], "Wait.", 1, "reply_empty"),
        ([[finish("length")]], "", 0, "reply_cut"),
    ]:
        other.replies += replies
        done = stack.chat("Sum", model="big")
        assert (done["text"], len(done["tool_calls"]), notice_codes(done)) == (text, calls, [code])


def test_a_decision_that_is_broken_off_is_not_blamed_on_response_format(stack, other):
    stack.restart_gateway(backends={"big": {"url": other.url}})
    other.replies.append([finish("abort")])
    assert notice_codes(stack.chat("Sum", model="big")) == ["reply_aborted"]


def test_on_v1_a_reply_that_is_not_whole_does_not_finish_with_stop(stack, other):
    stack.restart_gateway(backends={"big": {"url": other.url}})
    body = {"model": "big", "messages": [{"role": "user", "content": "hi"}]}
    for given, told in [("abort", "length"), ("content_filter", "content_filter")]:
        other.replies += [[{"content": "{"}, finish(given)]] * 2
        assert stack.http.post("/v1/chat/completions", json=body).json()["choices"][0]["finish_reason"] == told
        error_of(stack.http.post("/v1/chat/completions", json=body | {"response_format": {"type": "json_object"}}), 502)


def test_a_backend_that_hangs_in_good_health_ends_the_turn(stack, other):
    stack.restart_gateway(backends={"big": {"url": other.url, "stall_timeout_s": 0.5}})
    for reply, tools, text in [([HANG], None, ""), ([{"content": "It is"}, HANG], [], "It is")]:
        other.replies.append(reply)
        done = stack.chat("hi", model="big", tools=tools)
        assert (done["status"], done["text"], notice_codes(done)) == ("failed", text, ["backend_stalled"])
        assert "ODEL_BACKENDS__BIG__STALL_TIMEOUT_S" in done["error"]["message"]


def test_odels_own_model_is_stopped_when_it_stalls(stack):
    upstreams = {name: UpstreamSettings(url=url, stall_timeout_s=1) for name, url in stack.urls.items()}
    stack.restart_gateway(upstreams=upstreams)
    stack.llm.will_reply("It is", pause := Pause())
    assert notice_codes(stack.chat("hi", tools=[])) == ["backend_stalled"]
    assert pause.abandoned.wait(20)


def test_a_slow_reply_is_no_stall_and_neither_is_waiting_behind_it(other, monkeypatch):
    async def wait_behind_a_slow_call():
        endpoint, contract = Endpoint(url=other.url, stall_timeout_s=100), Contract("llm", "ODEL_LLM_")
        server = replica.Replica(other.url, "127.0.0.1", endpoint, contract, patience_s=20)
        with server._counted() as slow, server._counted() as waiting:
            for _ in range(5):
                clock.now += 60
                server._require_progress(slow)
                await server._while_alive(slow, asyncio.sleep(0))
                server._require_progress(waiting)
            clock.now += 101
            with pytest.raises(Unavailable, match="sent nothing for 100 seconds"):
                server._require_progress(waiting)
        await server.close()

    clock = SimpleNamespace(now=time.monotonic(), monotonic=lambda: clock.now)
    monkeypatch.setattr(replica, "time", clock)
    asyncio.run(wait_behind_a_slow_call())


def test_only_work_of_bounded_size_has_a_stall_limit_by_default(monkeypatch):
    monkeypatch.setenv("ODEL_TTS_STALL_TIMEOUT_S", "0")
    upstreams = Services(GatewaySettings(backends={"big": {"url": "http://127.0.0.1:1"}})).upstreams
    limits = {name: limit for name, upstream in upstreams.items() if (limit := upstream.endpoint.stall_timeout_s)}
    assert limits == {"llm": 900, "llm:big": 900, "vision": 900}
