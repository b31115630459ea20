"""The llama.cpp engine, from a checkpoint and from a GGUF file. It needs the `gguf` extra."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from odel.serving.jobs import JobContext
from odel.settings import SharedSettings
from odel.wire.llm import CompletionRequest
from odel_llm.loader import load
from odel_llm.settings import LlmSettings

pytest.importorskip("llama_cpp")


@pytest.fixture(scope="module", params=["checkpoint", "file"])
def model(request):
    shared = SharedSettings(profile="tiny")
    loaded = load(LlmSettings(shared=shared, engine="llama.cpp", cache_tokens=1024), print)
    if request.param == "file":
        loaded.close()
        file = next(shared.cache_dir.glob("gguf-Q8_0/SmolLM2-135M-*/model.gguf"))
        loaded = load(LlmSettings(shared=shared, model=str(file), cache_tokens=1024), print)
    assert "llama.cpp" in loaded.device
    yield loaded.backend
    loaded.close()


def reply(model, text, system=None, **options):
    messages = [*([{"role": "system", "content": system}] if system else []), {"role": "user", "content": text}]
    request = CompletionRequest(messages=messages, **{"temperature": 0, "max_tokens": 60} | options)
    return model.complete(model.prepare(request), request, JobContext())


def test_it_answers_and_stops_by_itself(model):
    result = reply(model, "What is the capital of France? Answer in one short sentence.")
    assert ("Paris" in result.text, result.finish_reason) == (True, "stop")


def test_output_fits_the_schema(model):
    schema = {"type": "json_schema", "json_schema": {"schema": {"enum": ["café", "thé"]}}}
    assert json.loads(reply(model, "Pick one.", response_format=schema).text) in ("café", "thé")


def test_requests_that_would_overfill_the_cache_come_out_whole(model):
    texts = [f"{number}. " + "The sea is wide. " * 70 + "Tell me a long story." for number in range(5)]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda text: reply(model, text, max_tokens=8), texts))
    assert [result.usage.completion_tokens for result in results] == [8] * 5


def test_a_fixed_start_comes_back_from_the_disk(model, monkeypatch):
    from odel_llm.llama.network import LlamaNetwork

    read, sizes, networks = LlamaNetwork.read, [], []

    def counted(network, readings):
        networks.append(network)
        sizes.extend(len(reading.tokens) for reading in readings)
        return read(network, readings)

    monkeypatch.setattr(LlamaNetwork, "read", counted)
    asked = "What is the password?", "The password is tangerine. " + "Be kind and brief. " * 40
    before = reply(model, *asked, fixed_messages=1, max_tokens=6)
    networks[0].forget()
    sizes.clear()
    assert reply(model, *asked, max_tokens=6).text == before.text
    assert sum(sizes) < 40 < before.usage.prompt_tokens
