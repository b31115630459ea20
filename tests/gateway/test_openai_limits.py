"""/v1 with input that is long, or costs much more than its length."""

import base64

from tests.support import samples
from tests.support.schemas import COSTLY
from tests.support.servers import error_of

HI = {"role": "user", "content": "hi"}


def complete(stack, *messages, **options):
    return stack.http.post("/v1/chat/completions", json={"model": "odel", "messages": messages, **options})


def test_a_schema_that_blows_up_is_refused_before_the_model_is_asked(stack):
    for schema in COSTLY.values():
        uses = {
            "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}},
            "tools": [{"type": "function", "function": {"name": "a", "parameters": schema}}],
        }
        for param, value in uses.items():
            error = error_of(complete(stack, HI, **{param: value}), 422)
            assert (error["code"], error["param"]) == ("bad_schema", param)
    assert stack.llm.prompts + stack.llm.decision_prompts == []


def test_a_lone_system_message_is_the_request(stack):
    complete(stack, {"role": "system", "content": "Name a colour."}).raise_for_status()
    assert stack.llm.prompts[0].count("Name a colour.") == 1


def test_a_long_recording_beside_a_text_part_is_material_to_work_on(stack):
    recording = {"data": base64.b64encode(samples.silence()).decode(), "format": "wav"}
    parts = [{"type": "text", "text": "When is the launch?"}, {"type": "input_audio", "input_audio": recording}]
    filler = "We then talked about other things. " * 1000
    stack.stt.hears = f"Welcome, all. {filler}The launch is in March. {filler}"
    first = complete(stack, {"role": "user", "content": parts})
    assert first.json()["choices"][0]["message"]["content"] == "Fine."
    assert "document_partly_read" in first.text
    assert all(words in stack.llm.prompts[0] for words in ("Welcome, all.", "launch is in March", "When is the launch"))
    complete(
        stack, {"role": "user", "content": parts}, {"role": "assistant", "content": "Fine."}, HI
    ).raise_for_status()
    assert len(stack.stt.languages) == 1
