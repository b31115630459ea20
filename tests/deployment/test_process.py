"""The gateway as a process of its own: capped in memory, on a disk that fills, signalled and traced."""

import itertools
import json
import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import samples
from tests.support.schemas import COSTLY
from tests.support.scripted import Pause
from tests.support.servers import Command, answers, error_of, events_of, free_ports, wait_until

MB = 2**20


@contextmanager
def gateway_of(stack, folder, *command, **settings):
    (port,) = free_ports(1)
    urls = {f"ODEL_{name.upper()}_URL": url for name, url in stack.urls.items()}
    settings = urls | {"ODEL_PORT": port, "ODEL_WARM_UP": False} | settings
    with (
        Command(folder / "process", *command or ["serve", "gateway"], **settings) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        wait_until(lambda: answers(f"{http.base_url}/ready") or process.poll() is not None, 120)
        assert process.poll() is None, process.output
        yield process, http


def endless(opening, piece):
    return itertools.chain([opening], itertools.repeat(piece * (65536 // len(piece)), 300 * MB // 65536))


def test_each_limit_refuses_under_a_memory_cap_while_a_chat_goes_on(stack, tmp_path):
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="%s\r\n\r\n'
    user = {"role": "user", "content": "hi"}
    deep_tool = {"function": {"name": "f", "parameters": json.loads('{"not":' * 70 + "{}" + "}" * 70)}}
    large_tool = {"function": {"name": "f", "description": "a" * 40_000}}
    long_reply = {"role": "assistant", "content": "a " * 10 * MB}
    wide_table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "|b|\n" * 250 + "\n"
    cases = {
        "upload": ("/files", {"content": endless(part % b'file"; filename="a"', b"a"), "headers": multipart}),
        "field": ("/chat", {"content": endless(part % b'message"', b"a"), "headers": multipart}),
        "JSON size": ("/chat", {"content": endless(b'{"message": "', b"a")}),
        "JSON depth": ("/chat", {"content": endless(b"[", b"[")}),
        "JSON values": ("/collections/a/documents", {"content": endless(b'{"documents": [', b"{},")}),
        "form size": ("/chat", {"content": b"message=" + b"%41" * 15 * MB}),
        "form fields": ("/chat", {"content": b"tools=a&" * 500_000}),
        "metadata": (
            "/collections/a/documents",
            {"files": {"file": b"a"}, "data": {"metadata": "[" + "[]," * 10 * MB}},
        ),
        "message": ("/chat", {"json": {"message": "a" * 45 * MB}}),
        "attachments": ("/chat", {"json": {"attachments": ["data:,a"] * 17}}),
        "files": ("/chat", {"files": [("file", b"a")] * 900}),
        "history": ("/v1/chat/completions", {"json": {"messages": [user, long_reply, user]}}),
        "tool depth": ("/v1/chat/completions", {"json": {"messages": [user], "tools": [deep_tool]}}),
        "tool size": ("/v1/chat/completions", {"json": {"messages": [user], "tools": [large_tool]}}),
        "embedding": ("/v1/embeddings", {"json": {"input": "a " * 10 * MB}}),
        "Markdown size": ("/markdown", {"json": {"text": "a" * MB}}),
        "Markdown tables": ("/markdown", {"json": {"text": wide_table * 10}}),
        "Markdown items": ("/markdown", {"json": {"text": "- a\n" * 50_000}}),
    }
    for name, schema in COSTLY.items():
        form = {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}}
        cases[f"schema, {name}"] = ("/v1/chat/completions", {"json": {"messages": [user], "response_format": form}})
    with gateway_of(stack, tmp_path) as (process, http):
        psutil.Process(process.pid).rlimit(resource.RLIMIT_DATA, (512 * MB, 512 * MB))
        say_hi = partial(http.post, "/chat", json={"message": "hi", "stream": False})
        say_hi().raise_for_status()
        for name, (path, request) in cases.items():
            with ThreadPoolExecutor() as pool:
                refusing, chat = pool.submit(http.post, path, **request), say_hi()
            response = refusing.result()
            refusal_s, chat_s = (each.elapsed.total_seconds() for each in (response, chat))
            print(f"{name}: {response.status_code} in {refusal_s:.2f} s, beside a chat of {chat_s:.2f} s")
            assert chat.json()["text"] == "Fine."
            assert response.status_code in (400, 413, 422), (name, response.text)
            assert len(error_of(response, response.status_code)["message"]) < 300
        assert say_hi().json()["text"] == "Fine."


@pytest.fixture
def small_disk(tmp_path):
    """Its place, and what to start a process within so that it has it there."""
    if os.geteuid() != 0:
        pytest.skip("Needs root, to mount a small disk.")
    (disk := tmp_path / "disk").mkdir()
    return disk, ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size=7m odel {disk} && exec "$@"', "-"]


@pytest.mark.parametrize("doomed", ["file", "conversation"])
def test_erasing_makes_room_on_a_full_disk(stack, tmp_path, small_disk, doomed):
    disk, within = small_disk
    with gateway_of(stack, tmp_path, within=within, ODEL_DATA_DIR=disk) as (process, http):
        file = http.post("/files", files={"file": ("a.wav", samples.silence(60))}).json()
        http.post("/chat", json={"attachments": [file["id"]], "conversation_id": "c"}).raise_for_status()
        with pytest.raises(OSError, match="No space"):
            Path(f"/proc/{process.pid}/root{disk}/filler").write_bytes(bytes(8 * MB))
        error_of(http.post("/files", files={"file": b"text"}), 507)
        assert http.delete(file["url"] if doomed == "file" else "/conversations/c").status_code == 204
        assert http.post("/chat", json={"message": "hi", "stream": False}).json()["text"] == "Fine."


def test_a_disk_that_really_fills_fails_the_turn_and_harms_nothing(stack, tmp_path, small_disk):
    disk, within = small_disk

    def say(message):
        return http.post("/chat", json={"message": message, "conversation_id": "c", "stream": False})

    with gateway_of(stack, tmp_path, within=within, ODEL_DATA_DIR=disk) as (process, http):
        say("first").raise_for_status()
        filler = Path(f"/proc/{process.pid}/root{disk}/filler")
        stack.llm.will_reply("A", pause := Pause(), " lot more")
        with http.stream("POST", "/chat", json={"message": "second", "conversation_id": "c"}) as response:
            events = events_of(response)
            next(event for event in events if event["type"] == "text")
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(8 * MB))
            pause.set()
            done = list(events)[-1]
        assert (done["status"], done["text"], done["error"]["code"]) == ("failed", "A", "disk_full")
        for refused in (say("third"), http.post("/files", files={"file": b"text"})):
            assert error_of(refused, 507)["code"] == "disk_full"
        assert http.get("/conversations/c").json()["active_turn"] is None
        assert http.get(f"/turns/{done['turn_id']}").json()["status"] == "failed"
        filler.unlink()
        say("fourth").raise_for_status()
        texts = [message["text"] for message in http.get("/conversations/c").json()["messages"]]
        assert texts == ["first", "Fine.", "second", "A", "fourth", "Fine."]


@pytest.mark.parametrize(("patience_s", "status"), [(60, "completed"), (0.2, "failed")])
@pytest.mark.parametrize("command", ["serve gateway", "up"])
def test_sigterm_drains_for_as_long_as_it_may(stack, tmp_path, command, patience_s, status):
    stack.llm.will_reply("A", pause := Pause())
    with gateway_of(stack, tmp_path, *command.split(), ODEL_DRAIN_S=patience_s) as (process, http):
        with http.stream("POST", "/chat", json={"message": "hi"}) as response:
            assert pause.reached.wait(10)
            process.send_signal(signal.SIGTERM)
            wait_until(lambda: not answers(f"{http.base_url}/ready"))
            pause.abandoned.wait(1 if status == "completed" else 20)
            pause.set()
            assert list(events_of(response))[-1]["status"] == status
        assert process.wait(30) == 0


def test_up_with_keys_still_shows_the_models(stack, tmp_path):
    environment = {"ODEL_DATA_DIR": str(tmp_path / "keyed")}
    Command(tmp_path / "add", "keys", "add", "ann", **environment).wait()
    with gateway_of(stack, tmp_path, "up", **environment) as (process, http):
        process.wait_for("scripted-llm")
        error_of(http.get("/conversations"), 401)


def test_traces_and_json_lines_by_choice(stack, tmp_path):
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for batch in ExportTraceServiceRequest.FromString(body).resource_spans if "traces" in self.path else []:
                spans.extend(span for scope in batch.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    collector, (port,) = HTTPServer(("127.0.0.1", 0), Collector), free_ports(1)
    threading.Thread(target=collector.serve_forever, daemon=True).start()
    settings = {"ODEL_TRACING": "true", "ODEL_LOG_FORMAT": "json", "OTEL_BSP_SCHEDULE_DELAY": "100", "no_proxy": "*"}
    settings["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{collector.server_port}"
    stack.urls["tts"] = f"http://127.0.0.1:{port}"
    nowhere = {"ODEL_TTS_MODEL": tmp_path / "none", "HF_HUB_OFFLINE": 1}
    with (
        Command(tmp_path / "tts", "serve", "tts", ODEL_TTS_PORT=port, **nowhere, **settings),
        gateway_of(stack, tmp_path, **settings) as (process, http),
    ):
        wait_until(lambda: answers(f"{stack.urls['tts']}/health"), 60)
        http.post("/chat", json={"message": "Zanzibar", "speak": True})
        ours = wait_until(lambda: next((span for span in spans if span.name == "POST /chat"), None))
        theirs = wait_until(lambda: next((span for span in spans if span.name == "POST /v1/audio/speech"), None))
    collector.shutdown()
    assert theirs.trace_id == ours.trace_id
    assert "Zanzibar" not in str(spans) + process.output
    assert {"request", "turn"} <= {json.loads(line)["message"] for line in process.output.splitlines()}
