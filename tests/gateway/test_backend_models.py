"""What the gateway finds out about another server's model: whether it is there, how much it reads, how it reasons."""

import pytest

from tests.support.other_server import finish
from tests.support.servers import error_of
from tests.support.stack import notice_codes

HI = [{"role": "user", "content": "hi"}]
LEDGER = "".join(f"2024-{day % 12 + 1:02}-{day % 28 + 1:02},{day * 37 % 1000}.50\n" for day in range(250))


def use(stack, other, **settings):
    stack.restart_gateway(backends={"big": {"url": other.url, **settings}})
    return stack.http.get("/health").json()["services"]["llm:big"]


@pytest.mark.parametrize("name", ["missing", None])
def test_without_a_model_that_it_has_a_backend_is_unavailable_and_lists_its_own(stack, other, name):
    other.cards.insert(0, {"id": "embedder"})
    health = use(stack, other, model=name)
    assert health["status"] == "unavailable"
    assert "It has embedder, other. Name a chat model in ODEL_BACKENDS__BIG__MODEL." in health["detail"]
    assert health["detail"] in error_of(stack.refusal("hi", model="big"), 503)["message"]
    other.cards[:] = [{"id": name or "other"}]
    assert stack.chat("hi", model="big", tools=[])["text"] == "Plain."


def test_a_name_that_is_taken_but_not_listed_is_tried_once(stack, other):
    other.takes_any_name = True
    assert use(stack, other, model="alias")["status"] == "ready"
    stack.chat("hi", model="big", tools=[])
    assert [(body["model"], body.get("max_tokens")) for body in other.seen] == [("alias", 1), ("alias", None)]


@pytest.mark.parametrize(
    ("name", "capability", "status"), [("Other", "completion", "ready"), (None, "embedding", "unavailable")]
)
def test_ollama_needs_no_tag_but_a_chat_model(stack, other, name, capability, status):
    other.act_as_ollama(capability)
    assert (use(stack, other, model=name)["status"], other.seen) == (status, [])


def test_ollama_is_asked_for_its_context_length_in_each_turn_and_a_setting_cannot_raise_it(stack, other):
    other.act_as_ollama("completion", context_length=4096)
    use(stack, other, context_length=8192)
    error_of(stack.refusal(LEDGER, model="big"), 413)
    other.context_length = 32768
    assert stack.chat(LEDGER, model="big", tools=[])["text"] == "Plain."
    error_of(stack.refusal(LEDGER * 2, model="big"), 413)


@pytest.mark.parametrize(("owner", "field"), [("llamacpp", "content"), ("vllm", "prompt")])
def test_a_backends_own_count_is_used_and_no_text_is_counted_twice(stack, other, owner, field):
    other.card.update(owned_by=owner, max_model_len=4096)
    counted = []

    @other.app.post("/tokenize")
    def tokenize(body: dict):
        counted.append(body[field])
        return {"tokens": [0] * (len(body[field]) // 100 + 5000 * body[field].count("§"))}

    use(stack, other)
    assert "5,0" in error_of(stack.refusal("§", model="big"), 413)["message"]
    for message in (LEDGER, "And?", "So?"):
        assert notice_codes(stack.chat(message, model="big", tools=[], conversation_id="c")) == []
    assert len(counted) == len(set(counted))


def test_where_the_tokenizer_cannot_be_reached_digits_are_estimated_at_a_token_each(stack, other):
    other.card.update(owned_by="vllm", max_model_len=4096)
    use(stack, other)
    error_of(stack.refusal(LEDGER, model="big"), 413)
    assert stack.chat(LEDGER[:1000], model="big", tools=[])["text"] == "Plain."


@pytest.mark.parametrize(
    ("capabilities", "reasons", "efforts", "notices"),
    [
        (["thinking"], False, ["none", None, "none"], []),
        (["thinking"], True, ["none", "medium", "none"], []),
        ([], True, [None, None, None], ["parameter_ignored"]),
    ],
)
def test_on_ollama_reasoning_is_off_for_constrained_calls(stack, other, capabilities, reasons, efforts, notices):
    other.act_as_ollama("completion", *capabilities)
    use(stack, other, reasons=reasons)
    other.replies.append([{"content": '"write_reply"'}])
    assert notice_codes(stack.chat("hi", model="big")) == notices
    as_json = {"model": "big", "messages": HI, "response_format": {"type": "json_object"}}
    stack.http.post("/v1/chat/completions", json=as_json)
    assert [body.get("reasoning_effort") for body in other.seen] == efforts


def test_on_ollama_which_ignores_tool_choice_a_demanded_call_is_held_to_a_schema(stack, other):
    other.act_as_ollama("completion", "tools")
    use(stack, other, driver="native")
    other.replies.append([{"content": '{"city": "Oslo"}'}])
    tool = {"function": {"name": "weather", "parameters": {"properties": {"city": {"type": "string"}}}}}
    body = {"model": "big", "messages": HI, "tools": [tool], "tool_choice": "required"}
    (call,) = stack.http.post("/v1/chat/completions", json=body).json()["choices"][0]["message"]["tool_calls"]
    assert call["function"] == {"name": "weather", "arguments": '{"city": "Oslo"}'}


def test_on_llama_server_reasoning_is_off_for_constrained_calls(stack, other):
    other.card["owned_by"] = "llamacpp"
    use(stack, other)
    stack.chat("hi", model="big")
    assert [body.get("chat_template_kwargs") for body in other.seen] == [{"enable_thinking": False}, None]


def test_a_model_that_reasons_regardless_gets_room_for_it(stack, other):
    use(stack, other)
    other.replies += [[{"reasoning": "Hm"}, finish("length")], [{"reasoning": "Hm."}, {"content": '"write_reply"'}]]
    done = stack.chat("hi", model="big")
    assert (done["text"], notice_codes(done)) == ("Plain.", [])
    assert other.seen[0]["max_tokens"] < 100 < 1000 < other.seen[1]["max_tokens"]
