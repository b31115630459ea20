"""What clients other than OpenAI's own libraries send to /v1."""

import pytest

from odel.wire.openai import ChatCompletionRequest, OpenAiEmbeddingRequest, OpenAiImageRequest, OpenAiSpeechRequest
from tests.support import samples
from tests.support.servers import error_of

HI = [{"role": "user", "content": "hi"}]


def test_null_means_the_default_for_every_optional_field(stack):
    for path, model, required in [
        ("chat/completions", ChatCompletionRequest, {"messages": HI}),
        ("embeddings", OpenAiEmbeddingRequest, {"input": "hi"}),
        ("images/generations", OpenAiImageRequest, {"prompt": "a fox"}),
        ("audio/speech", OpenAiSpeechRequest, {"input": "hi"}),
    ]:
        nulls = dict.fromkeys(model.model_fields)
        assert model.model_validate(nulls | required) == model.model_validate(required)
        assert stack.http.post(f"/v1/{path}", json=nulls | required).status_code == 200
        assert error_of(stack.http.post(f"/v1/{path}", json=nulls), 422)["param"] in required


def test_null_means_the_default_within_a_field_too():
    function = {"name": "a", "arguments": "{}"}
    request = ChatCompletionRequest.model_validate(
        {
            "messages": [{"role": "assistant", "tool_calls": [{"id": "1", "type": None, "function": function}]}],
            "stream_options": {"include_usage": None},
            "tools": [{"type": None, "function": {"name": "a", "parameters": None}}],
            "response_format": {"type": "json_schema", "json_schema": {"name": None, "schema": {"const": None}}},
        }
    )
    assert request.stream_options.include_usage is False
    assert request.response_format.json_schema.model_dump() == {"name": "response", "schema": {"const": None}}


def test_a_top_p_of_zero_keeps_one_token_and_a_seed_of_minus_one_is_random(stack):
    for seed in (-1, -1, 2**40 + 7):
        body = {"model": "default", "messages": HI, "top_p": 0, "seed": seed}
        stack.http.post("/v1/chat/completions", json=body).raise_for_status()
    first, second, third = stack.llm.generations
    assert (first.top_p < 1e-5, first.seed != second.seed, third.seed) == (True, True, 7)
    for _ in range(2):
        files = {"image": ("a.png", samples.picture())}
        stack.http.post("/v1/images/edits", data={"prompt": "a fox", "seed": "-1"}, files=files).raise_for_status()
    assert len({request.seed for request in stack.imagegen.requests}) == 2


@pytest.mark.parametrize("tokens", [[15339, 1917], [[15339, 1917], [13]]])
def test_token_ids_are_refused_with_the_remedy(stack, tokens):
    error = error_of(stack.http.post("/v1/embeddings", json={"input": tokens}), 422)
    assert (error["param"], "check_embedding_ctx_length=False" in error["message"]) == ("input", True)


@pytest.mark.parametrize("role", ["system", "developer"])
def test_a_lone_system_message_is_the_request(stack, role):
    body = {"model": "default", "messages": [{"role": role, "content": "Write a haiku."}]}
    assert stack.http.post("/v1/chat/completions", json=body).json()["choices"][0]["message"]["content"] == "Fine."
    assert stack.llm.prompts[-1].count("Write a haiku.") == 1
    body["messages"][0]["content"] = " "
    error_of(stack.http.post("/v1/chat/completions", json=body), 422)
