"""The llm service's wire format, as OpenAI's own client sees it."""

import httpx
import openai
import pytest

from odel.errors import Unavailable
from tests.support.scripted import Pause, ScriptedEngine
from tests.support.servers import error_of
from tests.support.stack import serve

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def llm(shared):
    engine = ScriptedEngine()
    with serve("llm", shared, engine.chat_model(context_length=200)) as server:
        server.engine = engine
        server.create = openai.OpenAI(base_url=f"{server.url}/v1", api_key="-", max_retries=0).chat.completions.create
        yield server.loaded()


def with_schema(schema):
    return {
        "messages": HELLO,
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}},
    }


def test_whole_and_streamed(llm):
    for _ in range(2):
        llm.engine.will_reply("你好 END more")
    whole = llm.create(model="any", messages=HELLO, stop="END")
    *chunks, last = llm.create(model="any", messages=HELLO, stream=True, stream_options={"include_usage": True})
    assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == ("你好 ", "stop")
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "你好 END more"
    assert (chunks[-1].choices[0].finish_reason, last.usage.completion_tokens) == ("stop", 16)
    assert llm.engine.generations[0].seed != llm.engine.generations[1].seed


def test_an_error_in_mid_stream_raises_in_the_client(llm):
    llm.engine.will_reply("So", Unavailable("It died."))
    with pytest.raises(openai.APIError, match="It died"):
        list(llm.create(model="any", messages=HELLO, stream=True))


def test_a_client_that_leaves_stops_the_model_even_without_a_stream(llm):
    llm.engine.will_reply("So", pause := Pause())
    with pytest.raises(httpx.ReadTimeout):
        llm.post("/v1/chat/completions", json={"messages": HELLO}, timeout=0.5)
    assert pause.abandoned.wait(10)


def test_a_prompt_that_cannot_fit_is_refused_and_a_reply_is_held_to_what_can(llm):
    long = [{"role": "user", "content": "a" * 200}]
    assert error_of(llm.post("/v1/chat/completions", json={"messages": long}), 413)["code"] == "context_length_exceeded"
    llm.engine.will_reply("b" * 500)
    reply = llm.create(model="any", messages=HELLO, max_completion_tokens=999)
    assert (reply.usage.total_tokens, reply.choices[0].finish_reason) == (200, "length")
    assert llm.post("/tokenize", json={"texts": ["abc", "好"]}).json() == {"counts": [3, 3], "context_length": 200}


@pytest.mark.parametrize(
    "schema",
    [{"type": "dict"}, {"$ref": "#/$defs/gone"}, {"enum": []}, {"type": "integer", "minimum": 5, "maximum": 1}],
)
def test_a_bad_schema_never_reaches_the_engine(llm, schema):
    assert error_of(llm.post("/v1/chat/completions", json=with_schema(schema)), 422)["code"] == "bad_schema"
    assert llm.engine.prompts + llm.engine.decision_prompts == []


@pytest.mark.parametrize("rule", [{"multipleOf": 5}, {"not": {"const": 7}}])
def test_output_that_breaks_a_rule_unknown_to_the_grammar_is_an_error(llm, rule):
    llm.engine.will_reply("7")
    response = llm.post("/v1/chat/completions", json=with_schema({"type": "integer", **rule}))
    assert error_of(response, 502)["code"] == "schema_violation"


TOOLS = [{"type": "function", "function": {"name": "sky", "parameters": {"type": "object"}}}]


def test_a_model_without_a_tool_format_refuses_tools(llm):
    assert error_of(llm.post("/v1/chat/completions", json={"messages": HELLO, "tools": TOOLS}), 422)["param"] == "tools"


def test_calls_whole_and_streamed(shared):
    engine = ScriptedEngine(native=True)
    with serve("llm", shared, engine.chat_model()) as server:
        client = openai.OpenAI(base_url=f"{server.loaded().url}/v1", api_key="-", max_retries=0).chat.completions
        for _ in range(2):
            engine.will_call(("sky", {"city": "Tromsø"}), ("sky", {}), saying="Wait.")
        with client.stream(model="any", messages=HELLO, tools=TOOLS) as stream:
            answers = [stream.get_final_completion(), client.create(model="any", messages=HELLO, tools=TOOLS)]
        for (choice,) in (answer.choices for answer in answers):
            assert (choice.finish_reason, choice.message.content) == ("tool_calls", "Wait.")
            assert [call.function.arguments for call in choice.message.tool_calls] == ['{"city": "Tromsø"}', "{}"]
        assert server.get("/health").json()["native_tools"]
        bad = [{"type": "function", "function": {"name": "a", "parameters": {"type": "dict"}}}]
        assert (
            error_of(server.post("/v1/chat/completions", json={"messages": HELLO, "tools": bad}), 422)["param"]
            == "tools"
        )
