"""Both engines on the tiny profile's model."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import jsonschema
import pytest

from odel.errors import DiskFull, InvalidInput, Unavailable
from odel.models.hub import ModelOutOfReach
from odel.serving.jobs import JobContext
from odel.settings import SharedSettings
from odel.wire.llm import CompletionRequest
from odel_llm.batching.network import Reading
from odel_llm.loader import load
from odel_llm.ov.blocks import Context
from odel_llm.ov.network import OpenVinoNetwork
from odel_llm.saved_prefixes import SavedPrefixes
from odel_llm.settings import LlmSettings

pytestmark = pytest.mark.models

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = "Tell me a long story about a lighthouse."
PLAIN = CompletionRequest(messages=[{"role": "user", "content": "Hi"}])
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 1, "maximum": 99}},
    "required": ["name", "age"],
    "additionalProperties": False,
}


def opened(engine):
    settings = LlmSettings(shared=SharedSettings(profile="tiny"), engine=engine, cache_tokens=1024, draft=TINY)
    loaded = load(settings, lambda _: None)
    yield loaded.backend
    loaded.close()


@pytest.fixture(scope="module")
def openvino():
    yield from opened("openvino")


@pytest.fixture(scope="module")
def transformers():
    yield from opened("transformers")


@pytest.fixture(params=["openvino", "transformers"])
def model(request):
    return request.getfixturevalue(request.param)


def prepared(model, text, schema=None, **options):
    if schema:
        options["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    options = {"temperature": 0, "max_tokens": 40, **options}
    return model.prepare(CompletionRequest(messages=[{"role": "user", "content": text}], **options))


def reply(model, *args, **kwargs):
    return model.complete(prepared(model, *args, **kwargs), PLAIN, JobContext())


def tokens(model, generation):
    return model.engine.generate(generation, threading.Event())


def test_it_answers_in_pieces_and_stops_by_itself(model):
    pieces = []
    asked = prepared(model, "What is the capital of France? Answer in one short sentence.", max_tokens=300)
    result = model.complete(asked, PLAIN, JobContext(pieces.append))
    assert ("Paris" in result.text, result.finish_reason, "".join(pieces)) == (True, "stop", result.text)
    assert len(pieces) > 3


def test_output_fits_the_schema(model):
    jsonschema.validate(json.loads(reply(model, "Describe Ada, aged 36, in JSON.", PERSON).text), PERSON)
    assert reply(model, "Say anything.", {"enum": ["oui", "non"]}, temperature=1.5).text in ('"oui"', '"non"')


def test_a_seed_repeats_a_sample_and_without_one_samples_differ(model):
    def sample(**seed):
        return reply(model, STORY, temperature=1.5, max_tokens=12, **seed).text

    sample()  # A prompt that is read afresh rounds differently from one that is cached.
    assert sample(seed=1) == sample(seed=1) != sample(seed=2)
    assert sample() != sample()


def test_a_cancel_stops_it_and_the_next_request_is_served(model):
    cancelled, count = threading.Event(), 0
    for _ in model.engine.generate(prepared(model, STORY, max_tokens=900), cancelled):
        count += 1
        cancelled.set()
    assert count < 5
    # With OpenVINO this one fits the cache only if the first has really gone.
    assert "Paris" in reply(model, "What is the capital of France?", max_tokens=900).text


@pytest.mark.parametrize("bad", [{"type": "dict"}, {"$ref": "#/$defs/gone"}])
def test_a_schema_that_slips_past_the_check_harms_no_other_request(openvino, bad):
    counting = "Count from 1 to 30, with commas."
    numbers = {"type": "array", "items": {"type": "integer"}, "minItems": 15, "maxItems": 15}
    plain = tokens(openvino, prepared(openvino, STORY, max_tokens=60))
    constrained = tokens(openvino, prepared(openvino, counting, numbers, max_tokens=200))
    plain_start, constrained_start = next(plain), next(constrained)
    with pytest.raises(InvalidInput, match="schema cannot be used"):
        list(tokens(openvino, replace(prepared(openvino, "Hi"), schema=json.dumps(bad))))
    assert len([plain_start, *plain]) == 60
    text = openvino._decoder.decode([constrained_start, *constrained])
    jsonschema.validate(json.loads(text), numbers)


def test_requests_that_would_overfill_the_cache_wait_and_come_out_whole(openvino):
    texts = [f"{number}. " + "The sea is wide. " * 70 + STORY for number in range(4)]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda text: reply(openvino, text, max_tokens=8), texts))
    assert sum(result.usage.total_tokens for result in results) > 1024
    assert [result.usage.completion_tokens for result in results] == [8] * 4


def test_an_oversized_prompt_does_not_drop_the_request_behind_it(openvino):
    usual = prepared(openvino, "What is the capital of France?")
    with ThreadPoolExecutor() as pool:
        oversized = pool.submit(lambda: list(tokens(openvino, replace(usual, prompt=usual.prompt * 40))))
        assert "Paris" in openvino.complete(usual, PLAIN, JobContext()).text
    with pytest.raises(Unavailable, match="does not fit"):
        oversized.result()


def test_requests_run_side_by_side_and_a_failed_pass_ends_only_those_running(openvino, monkeypatch):
    usual = prepared(openvino, "What is the capital of France?")
    long = tokens(openvino, replace(prepared(openvino, STORY, max_tokens=600), stop_tokens=frozenset()))
    next(long)
    assert "Paris" in openvino.complete(usual, PLAIN, JobContext()).text
    with monkeypatch.context() as patched:
        patched.setattr("odel_llm.ov.network.OpenVinoNetwork.read", Mock(side_effect=RuntimeError("no memory")))
        for failing in (tokens(openvino, usual), long):
            with pytest.raises(Unavailable, match="lost this reply: no memory"):
                list(failing)
    assert "Paris" in openvino.complete(usual, PLAIN, JobContext()).text


def test_a_fixed_start_outlives_the_cache_and_nothing_after_it_does(openvino, monkeypatch, tmp_path):
    read, networks, sizes = OpenVinoNetwork.read, [], []

    def counted(network, readings):
        networks.append(network)
        sizes.extend(len(reading.tokens) for reading in readings)
        return read(network, readings)

    def tokens_read_after_a_restart(fixed_messages=1):
        networks[0].forget()
        networks[0].read([Reading(Context(), list(range(600)))])
        networks[0].forget()
        sizes.clear()
        system = {"role": "system", "content": "The password is tangerine. " + "Be kind and brief. " * 40}
        messages = [system, {"role": "user", "content": "What is the password? " + "Please tell me. " * 10}]
        request = CompletionRequest(messages=messages, fixed_messages=fixed_messages, temperature=0, max_tokens=1)
        return list(tokens(openvino, openvino.prepare(request))), sum(sizes)

    monkeypatch.setattr(OpenVinoNetwork, "read", counted)
    reply(openvino, "Hi", max_tokens=1)
    monkeypatch.setattr(networks[0], "_saved", SavedPrefixes(tmp_path, "layout"))
    answer, whole = tokens_read_after_a_restart(None)
    assert list(tmp_path.iterdir()) == []
    assert tokens_read_after_a_restart() == (answer, whole)
    assert tokens_read_after_a_restart() == tokens_read_after_a_restart(None) == (answer, whole - 192)
    (saved,) = tmp_path.iterdir()
    saved.write_bytes(saved.read_bytes()[:5000] + bytes(100) + saved.read_bytes()[5100:])
    assert tokens_read_after_a_restart() == (answer, whole)
    assert tokens_read_after_a_restart() == (answer, whole - 192)


def test_a_draft_and_four_bits_that_cannot_be_had_are_done_without(monkeypatch):
    monkeypatch.setattr("odel_llm.ov.int4.in_four_bits", Mock(side_effect=DiskFull("The disk is full.")))
    monkeypatch.setattr("odel_llm.runtimes.fetch_model", Mock(side_effect=ModelOutOfReach("The hub is down.")))
    settings = LlmSettings(shared=SharedSettings(profile="tiny"), engine="openvino", draft="a/b", quantization="int4")
    loaded = load(settings, print)
    assert (loaded.device, loaded.detail) == (
        "cpu (OpenVINO int8)",
        "It runs more slowly, in eight bits. The disk is full. "
        "It runs more slowly without its draft model. The hub is down.",
    )
    assert "Paris" in reply(loaded.backend, "What is the capital of France?").text
    loaded.close()


def test_importing_openvino_leaves_no_telemetry_id(tmp_path):
    subprocess.run([sys.executable, "-c", "import odel_llm.ov.network"], env={"HOME": tmp_path}, check=True)
    assert not (tmp_path / "intel").exists()
