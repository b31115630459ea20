"""Each Gemma generation and PaliGemma through the real loading code, against the library called directly."""

import io
import json
import threading
from dataclasses import replace
from functools import cache

import pytest
from PIL import Image

from odel.data_urls import encode_data_url
from odel.errors import Unavailable
from odel.serving.jobs import JobContext
from odel.settings import SharedSettings
from odel.wire.llm import CompletionRequest
from odel.wire.vision import DESCRIBE_THEN_ANSWER
from odel_llm import loader, runtimes
from odel_llm.settings import LlmSettings
from tests.support import checkpoints, samples
from tests.support.stack import serve

pytestmark = pytest.mark.models

GENERATIONS = ["2", "3", "3 with sight", "4"]
SYSTEM = "Be brief."
QUESTIONS = ["Hello there. " * 7, "And then? " * 3, "Why is that so?"]
REPLY_TOKENS = 16
CHOICES = ["to the sea", "in the café"]


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    # Gemma 2's cap on attention is set so low that the scores of random weights reach it.
    changes = {"2": {"attn_logit_softcapping": 1.0}}
    return cache(lambda name: checkpoints.gemma(tmp_path_factory.mktemp("gemma"), name, **changes.get(name, {})))


def prepared(model, messages):
    return model.prepare(CompletionRequest(messages=messages, temperature=0, max_tokens=REPLY_TOKENS))


def served_tokens(model, generation):
    return list(model.engine.generate(replace(generation, stop_tokens=frozenset()), threading.Event()))


def three_turns(model, folder, generation):
    """The library's prompt and the service's reply for each. Every prompt is longer than the sliding window."""
    from transformers import AutoTokenizer

    tokenizer, chat = AutoTokenizer.from_pretrained(folder), [{"role": "system", "content": SYSTEM}]
    for question in QUESTIONS:
        chat.append({"role": "user", "content": question.strip()})
        merged = [{"role": "user", "content": f"{SYSTEM}\n\n{chat[1]['content']}"}, *chat[2:]]
        prompt = tokenizer.apply_chat_template(merged if generation == "2" else chat, add_generation_prompt=True)
        request = prepared(model, chat)
        assert request.prompt == prompt["input_ids"]
        assert len(request.prompt) > checkpoints.SLIDING_WINDOW
        tokens = served_tokens(model, request)
        assert len(set(tokens)) > 4
        yield request.prompt, tokens
        chat.append({"role": "assistant", "content": f"Reply {tokens[0]}."})


def choice_made(model):
    schema = {"type": "json_schema", "json_schema": {"schema": {"enum": CHOICES}}}
    request = CompletionRequest(messages=[{"role": "user", "content": "Pick"}], response_format=schema)
    return json.loads(model.complete(model.prepare(request), request, JobContext()).text)


def library_model(folder, **changes):
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(folder, device_map="cpu", dtype="float32", **changes)


def on_transformers(folder, shared, **settings):
    settings = LlmSettings(shared=shared, model=str(folder), engine="transformers", device="cpu", **settings)
    return loader.load(settings, print).backend


@pytest.mark.parametrize("generation", GENERATIONS)
def test_on_transformers_tokens_equal_the_librarys_and_no_prefix_is_read_twice(gemma, shared, generation):
    import torch

    model, library = on_transformers(gemma(generation), shared), library_model(gemma(generation))
    read, earlier = [], 0
    model.engine._model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: read.append(ids[0].shape[1]))
    for prompt, tokens in three_turns(model, gemma(generation), generation):
        direct = library.generate(torch.tensor([prompt]), max_new_tokens=REPLY_TOKENS, eos_token_id=None)
        assert tokens == direct[0, len(prompt) :].tolist()
        assert sum(read) < len(prompt) - earlier + REPLY_TOKENS
        read.clear()
        earlier = len(prompt)
    assert choice_made(model) in CHOICES


def shortfall(library, prompt, tokens):
    """How far the library's score for the worst of the tokens lies below its best, in standard deviations."""
    import torch

    scores = library(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1].detach()
    return ((scores.max(-1).values - scores[range(len(tokens)), tokens]) / scores.std()).max()


def test_on_transformers_gemma_2_keeps_its_cap_on_attention(gemma, shared):
    folder = gemma("2")
    prompt, tokens = next(three_turns(on_transformers(folder, shared), folder, "2"))
    uncapped = library_model(folder, attn_logit_softcapping=None)
    assert shortfall(library_model(folder), prompt, tokens) < 0.01 < 0.5 < shortfall(uncapped, prompt, tokens)


@pytest.mark.parametrize("generation", GENERATIONS)
def test_on_openvino_tokens_follow_the_librarys_within_int8s_rounding(gemma, shared, tmp_path, generation):
    """But for Gemma 2's cap on attention, which the engine says that it leaves out."""
    folder, own_cache = gemma(generation), SharedSettings(profile="tiny", cache_dir=tmp_path)
    settings = LlmSettings(shared=own_cache, model=str(folder), converter_dir=shared.cache_dir, engine="openvino")
    uncapped = {"attn_logit_softcapping": None} if generation == "2" else {}
    loaded, library = loader.load(settings, lambda _: None), library_model(folder, **uncapped)
    assert ("soft-capping" in (loaded.detail or "")) == bool(uncapped)
    turns = list(three_turns(loaded.backend, folder, generation))
    assert choice_made(loaded.backend) in CHOICES
    loaded.close()
    assert max(shortfall(library, prompt, tokens) for prompt, tokens in turns) < 0.5


@pytest.mark.parametrize(("generation", "stops"), [("2", {1, 4}), ("3", {1, 4}), ("4", {1, 4, 5})])
def test_stop_tokens_end_a_reply_and_text_cannot_spell_them(gemma, shared, generation, stops):
    model = on_transformers(gemma(generation), shared)
    request = prepared(model, [{"role": "user", "content": " <end_of_turn><turn|><|tool_response><eos> "}])
    assert request.stop_tokens == stops
    assert [token for token in request.prompt if token in stops] == [4]


def test_the_prefix_cache_keeps_within_its_size(gemma, shared):
    model = on_transformers(gemma("3"), shared, cache_tokens=256)
    requests = [prepared(model, [{"role": "user", "content": letter * 70}]) for letter in "abcd"]
    replies = [served_tokens(model, request) for request in requests * 2]
    assert replies[:4] == replies[4:]
    assert len(model.engine._prefixes._entries) == 2


def test_where_openvino_fails_transformers_takes_over_and_says_so(gemma, shared, monkeypatch):
    def fail(*_):
        raise Unavailable("It cannot be converted.")

    monkeypatch.setattr(runtimes, "converted_model", fail)
    monkeypatch.setattr("odel_llm.processor.has_llama_cpp", lambda: False)
    loaded = loader.load(LlmSettings(shared=shared, model=str(gemma("2")), device="cpu"), print)
    assert loaded.detail == "It cannot be converted. The slower transformers engine runs instead."
    assert len(list(three_turns(loaded.backend, gemma("2"), "2"))) == 3


def test_a_draft_that_the_engine_cannot_use_is_reported(gemma, shared):
    settings = LlmSettings(shared=shared, model=str(gemma("3")), device="cpu", engine="transformers", draft="a/draft")
    assert loader.load(settings, print).detail == "The transformers engine does not use ODEL_LLM_DRAFT."


@pytest.mark.parametrize("quantization", ["none", "nf4"])
def test_paligemma_equals_the_library(shared, tmp_path, quantization):
    from transformers import AutoModelForImageTextToText, AutoProcessor, BitsAndBytesConfig

    folder, png = checkpoints.paligemma(tmp_path / "pali"), samples.picture()
    nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4") if quantization == "nf4" else None
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder, quantization_config=nf4, device_map="cpu")

    def direct(task, limit):
        inputs = processor(text=f"<image>{task}", images=Image.open(io.BytesIO(png)), return_tensors="pt")
        return model.generate(**inputs, max_new_tokens=limit)[0, inputs["input_ids"].shape[1] :]

    def served(text, limit):
        parts = [{"type": "image_url", "image_url": {"url": encode_data_url(png, "image/png")}}]
        messages = [{"role": "user", "content": [*parts, {"type": "text", "text": text}]}]
        answer = vision.post("/v1/chat/completions", json={"messages": messages, "max_tokens": limit}).json()
        return answer["choices"][0]["message"]["content"], answer["usage"]["completion_tokens"]

    def expected(*outputs):
        text = "\n".join(processor.decode(output, skip_special_tokens=True) for output in outputs)
        return text.lstrip(), sum(map(len, outputs))

    with serve("vision", shared, model=str(folder), quantization=quantization, device="cpu") as vision:
        vision.loaded()
        assert served("What is\n<image>?", 12) == expected(direct("answer en What is < image>?", 12))
        assert served("detect cat ; dog", 12) == expected(direct("detect cat ; dog", 12))
        assert served(DESCRIBE_THEN_ANSWER + "Why?", 12) == expected(
            direct("caption en", 6), direct("answer en Why?", 6)
        )
