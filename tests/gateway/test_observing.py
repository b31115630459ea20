"""Metrics and the log."""

import json
import logging

from prometheus_client.parser import text_string_to_metric_families

from odel.serving.logs import JsonFormat
from tests.support import samples
from tests.support.servers import wait_until


def readings(server):
    families = text_string_to_metric_families(server.get("/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_turns_tools_and_queues_are_counted(stack):
    stack.llm.will_reply("Some words.")
    stack.chat("hi")
    for _ in range(2):
        stack.llm.will_choose("generate_image", prompt="a lion")
        stack.chat("Draw a lion")
        stack.servers["imagegen"].stop()
    stack.llm.will_reply(RuntimeError())
    stack.http.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "hi"}]})
    expected = {
        ("odel_turns_total", "completed"): 3,
        ("odel_turns_total", "failed"): 1,
        ("odel_turns_running",): 0,
        ("odel_first_token_seconds_count",): 3,
        ("odel_tokens_per_second_count",): 1,
        ("odel_tool_calls_total", "ok", "generate_image"): 1,
        ("odel_tool_calls_total", "failed", "generate_image"): 1,
        ("odel_replicas_ready", "llm"): 1,
        ("odel_queue_depth", "imagegen"): 0,
        ("odel_requests_total", "/chat", "200"): 3,
    }
    found = readings(stack.http)
    assert {name: found.get(name) for name in expected} == expected
    assert readings(stack.servers["tts"])["odel_queue_depth", "tts"] == 0
    assert readings(stack.servers["rag"])["odel_queue_depth", "ocr"] == 0


def test_one_id_follows_a_request_through_the_services_and_no_text_is_logged(stack, caplog):
    caplog.set_level(logging.INFO, "odel")
    caplog.set_level(logging.INFO, "odel_gateway")
    caplog.handler.setFormatter(JsonFormat("test"))
    secret = "Zanzibar"
    stack.llm.will_reply(f"It is {secret}. ", RuntimeError(f"Cannot read {secret}"))
    files = [(f"{secret}.txt", secret.encode()), ("a.png", samples.picture())]
    with stack.open_chat(secret, files, {"X-Request-ID": "abc-1"}, conversation_id=secret) as response:
        assert (response.headers["X-Request-ID"], b'"failed"' in response.read()) == ("abc-1", True)
    assert stack.http.get(f"/conversations/{secret}", headers={"X-Request-ID": "a b"}).headers["X-Request-ID"] != "a b"
    wait_until(lambda: '"/chat"' in caplog.text and "{conversation_id}" in caplog.text)
    lines = [line for line in map(json.loads, caplog.text.splitlines()) if line.get("request_id") == "abc-1"]
    routes = {"/chat", "/tokenize", "/v1/chat/completions", "/collections/{collection}/documents"}
    assert routes <= {line.get("route") for line in lines}
    assert [line["status"] for line in lines if line["message"] == "turn"] == ["failed"]
    assert any("RuntimeError" in line.get("exception", "") for line in lines)
    assert secret not in caplog.text
