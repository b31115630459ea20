"""A real Ollama as a backend, on a GGUF that it converts from SmolLM2-135M.

Without `ollama` on the path, it is installed from conda-forge. Templates give the model its further capabilities.
"""

import os
import shutil
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from huggingface_hub import snapshot_download

from odel_gateway.upstream.estimate import estimated_tokens
from tests.support.servers import answers, error_of, free_ports, wait_until
from tests.support.stack import notice_codes, of_type

CONTEXT_LENGTH = 2048
THINKING = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if .Think }}<think>{{ end }}"""
# The model has no tool format, and follows these examples.
CALLING = "".join(
    f"{{{{ if .Tools }}}}<|im_start|>user\nWhat is the weather in {city}?<|im_end|>\n<|im_start|>assistant\n"
    f'{{"name": "weather", "arguments": {{"city": "{city}"}}}}<|im_end|>\n{{{{ end }}}}'
    for city in ("Rome", "Lima", "Cairo")
) + (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}"
    '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>\n'
    "{{ end }}<|im_start|>assistant\n"
)
CITY = {"type": "object", "properties": {"city": {"type": "string", "enum": ["Oslo", "Rome"]}}, "required": ["city"]}
WEATHER = [{"type": "function", "function": {"name": "weather", "description": "Get the weather.", "parameters": CITY}}]
QUESTION = {"role": "user", "content": "What is the weather in Oslo?"}
BRIEFLY = {"model": "big", "max_tokens": 12, "temperature": 0}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if found := shutil.which("ollama"):
        return found
    if not (installer := next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)):
        pytest.skip("Install ollama or micromamba.")
    prefix = tmp_path_factory.mktemp("conda") / "ollama"
    channel = ["--override-channels", "-c", "conda-forge"]
    subprocess.run([installer, "create", "-qyp", prefix, *channel, "ollama>=0.24[build=cpu*]"], check=True)
    return prefix / "bin" / "ollama"


@pytest.fixture(scope="module")
def ollama(program, tmp_path_factory):
    home, (port,) = tmp_path_factory.mktemp("ollama"), free_ports(1)
    files = ["*.json", "*.safetensors", "merges.txt"]
    weights = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files, ignore_patterns="*/*")
    # Ollama does not follow the cache's links.
    shutil.copytree(weights, home / "weights")
    (home / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    settings = {
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_LENGTH),
        "OLLAMA_NO_CLOUD": "1",
    }
    options = {"env": {"PATH": os.environ["PATH"], "HOME": str(home), **settings}, "cwd": home}
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([program, "serve"], **options) as server:
        try:
            wait_until(lambda: answers(url), 60)
            subprocess.run([program, "create", "smol"], check=True, **options)
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as http:
                for name, changes in {
                    "thinker": {"template": THINKING},
                    "caller": {"template": CALLING},
                    "short": {"parameters": {"num_ctx": 512}},
                }.items():
                    http.post("/api/create", json={"model": name, "from": "smol", **changes}).raise_for_status()
                yield SimpleNamespace(url=url, http=http)
        finally:
            server.terminate()


@pytest.fixture
def use(stack, ollama):
    def use(model, **settings):
        stack.restart_gateway(backends={"big": {"url": f"{ollama.url}/v1", "model": model, **settings}})
        return stack.http.get("/health").json()["services"]["llm:big"]

    return use


def complete(stack, *messages, **options):
    return stack.http.post("/v1/chat/completions", json=BRIEFLY | {"messages": messages} | options)


def test_a_model_answers_under_its_name_without_a_tag(stack, use):
    assert use("smol")["status"] == "ready"
    done = stack.chat("What is the capital of France?", tools=[], **BRIEFLY)
    assert (done["status"], "Paris" in done["text"]) == ("completed", True)


@pytest.mark.parametrize("name", ["missing", None])
def test_a_missing_model_or_name_is_unavailable(stack, use, name):
    health = use(name)
    assert (health["status"], "smol:latest" in health["detail"]) == ("unavailable", True)
    error_of(stack.refusal("hi", model="big"), 503)


@pytest.mark.parametrize(("model", "length"), [("smol", CONTEXT_LENGTH), ("short", 512)])
def test_the_context_length_is_ollamas_whatever_was_loaded_or_set(stack, ollama, use, model, length):
    ollama.http.post("/api/generate", json={"model": model, "options": {"num_ctx": 8192}}).raise_for_status()
    use(model, context_length=8192)
    error = error_of(complete(stack, {"role": "user", "content": "1" * length}), 413)
    assert f"room for {length * 3 // 4 - 24:,}" in error["message"]


def test_history_that_does_not_fit_is_cut_by_odel_with_a_notice_and_not_by_ollama(stack, use):
    use("short")
    rows = "".join(f"2024-03-{day:02},{day * 37}.50\n" for day in range(1, 6))
    turn = [{"role": "user", "content": rows}, {"role": "assistant", "content": "Noted."}]
    answer = complete(stack, *turn * 8, QUESTION).json()
    assert "history_cut" in notice_codes(answer["odel"])
    assert estimated_tokens(rows) < answer["usage"]["prompt_tokens"] <= 512 * 3 // 4


def test_a_thinking_model_reasons_in_a_reply_but_not_in_a_decision(stack, use):
    use("thinker")
    events = stack.events("Hello", tools=["speak"], **BRIEFLY)
    assert of_type(events, "reasoning") or events[-1]["tool_calls"]
    assert "tools_skipped" not in notice_codes(events[-1])
    form = {"type": "json_schema", "json_schema": {"schema": CITY}}
    message = complete(stack, QUESTION, response_format=form, max_tokens=32).json()["choices"][0]["message"]
    assert ('"city"' in message["content"], "reasoning_content" in message) == (True, False)


@pytest.mark.parametrize(("model", "driver"), [("smol", "auto"), ("caller", "native")])
def test_a_call_that_is_demanded_is_made(stack, use, model, driver):
    use(model, driver=driver)
    answer = complete(stack, QUESTION, tools=WEATHER, tool_choice="required").json()
    (call,) = answer["choices"][0]["message"]["tool_calls"]
    assert call["function"]["arguments"] in ('{"city": "Oslo"}', '{"city": "Rome"}')


def test_a_native_call_is_parsed_and_its_result_is_taken(stack, use):
    use("caller", driver="native")
    message = complete(stack, QUESTION, tools=WEATHER, max_tokens=48).json()["choices"][0]["message"]
    (call,) = message["tool_calls"]
    assert call["function"] == {"name": "weather", "arguments": '{"city": "Oslo"}'}
    result = {"role": "tool", "tool_call_id": call["id"], "content": "Rain."}
    answer = complete(stack, QUESTION, message, result, tools=WEATHER, tool_choice="none").json()
    assert answer["choices"][0]["message"]["content"]


def test_ollama_ignores_tool_choice(ollama):
    body = BRIEFLY | {"model": "caller", "messages": [QUESTION], "tools": WEATHER, "max_tokens": 48}
    free, forbidden = (
        ollama.http.post("/v1/chat/completions", json=body | {"tool_choice": choice}).json()["choices"][0]
        for choice in ("required", "none")
    )
    assert free["finish_reason"] == forbidden["finish_reason"] == "tool_calls"


def test_its_refusals_keep_their_messages(stack, use):
    use("smol", driver="native")
    assert error_of(complete(stack, QUESTION, tools=WEATHER), 422)["message"].endswith("does not support tools")
    use("smol", reasons=True)
    assert "parameter_ignored" in notice_codes(complete(stack, QUESTION).json()["odel"])
