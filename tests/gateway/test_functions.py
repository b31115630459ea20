"""Python functions as tools."""

import pytest

from odel_gateway.tools.schemas import parameters_schema
from tests.support.servers import error_of
from tests.support.stack import notice_codes, of_type

MODULE = '''
import asyncio, time
from datetime import date
from odel.tools import ToolError, tool

@tool
def weekday(day: date, short: bool = False) -> dict:
    """Name the day of the week.

    Args:
        day: The date in question.
    """
    return {"name": day.strftime("%a" if short else "%A")}

@tool(direct=True, max_characters=5)
async def shout(text: str) -> str:
    """Shout."""
    await asyncio.sleep(0)
    return text.upper()

@tool(schema={"type": "function", "function": {"name": "add", "description": "Add up.", "parameters": {
    "type": "dict", "properties": {"a": {"type": "int"}, "b": {"type": "int"}}, "required": ["a", "b"]}}})
def untyped(a, b):
    return a + b

@tool(timeout_s=0.2)
def fail(how: str) -> None:
    """Fail."""
    if how == "slowly":
        time.sleep(3)
    raise {"kindly": ToolError("The shop is shut."), "finally": SystemExit("bye")}.get(how, KeyError("k"))
'''


@pytest.fixture
def call(stack):
    stack.install(odel='modules = "kit.py"', kit_py=MODULE)

    def call(name, **arguments):
        stack.llm.will_choose(name, **arguments)
        events = stack.events("Please", conversation_id="c")
        return *of_type(events, "tool_result"), events[-1]

    return call


def test_the_schema_comes_from_the_signature_and_the_result_goes_to_the_model(stack, call):
    result, done = call("weekday", day="2024-02-29")
    assert "day (string): The date in question.\nshort (boolean, optional)" in "".join(stack.llm.decision_prompts)
    assert (result["ok"], result["content"], done["text"]) == (True, '{"name":"Thursday"}', "Fine.")
    assert "Thursday" in stack.llm.prompts[0]


def test_a_direct_result_goes_to_the_user_and_is_bounded(stack, call):
    _, done = call("shout", text="hello there")
    assert (done["text"], notice_codes(done), stack.llm.prompts) == ("HELLO", ["result_cut"], [])


def test_an_openai_description_may_use_pythons_type_names(call):
    assert call("add", a=2, b=3)[0]["content"] == "5"


@pytest.mark.parametrize(
    ("how", "cause"),
    [("kindly", "The shop is shut."), ("badly", "KeyError"), ("finally", "SystemExit"), ("slowly", "within 0.2 s")],
)
def test_a_failure_is_a_result_that_the_model_is_told_of(stack, call, how, cause):
    result, done = call("fail", how=how)
    assert (result["ok"], done["status"]) == (False, "completed")
    assert cause in result["content"]
    assert cause in stack.llm.prompts[0]
    assert done["text"].startswith("The fail tool failed.")


def test_arguments_that_break_the_schema_run_nothing(call):
    (done,) = call("add", a="two", b=3)
    assert (done["tool_calls"], done["text"][:20]) == ([], "The add tool failed.")


def test_a_later_tool_is_written_from_an_earlier_ones_result(stack, call):
    stack.llm.will_choose("add", "shout", a=20, b=22)
    stack.llm.will_write(text="42")
    assert [made["name"] for made in stack.chat("Add, then shout")["tool_calls"]] == ["add", "shout"]
    assert "add(20, 22) gave: 42" in next(each for each in stack.llm.decision_prompts if "Tool shout:" in each)


def test_a_tool_runs_only_when_confirmed_and_a_request_cannot_add_one(stack, call):
    assert stack.chat("Hello")["tool_calls"] == []
    stack.install(plain="")
    assert "no tool 'add'" in error_of(stack.refusal("Add", agent="plain", tools=["add"]), 422)["message"]


def test_type_names_are_mended_at_every_depth_but_not_in_data():
    written = {"properties": {"type": {"type": "list", "items": {"type": "dict"}, "default": [{"type": "int"}]}}}
    assert parameters_schema(written)["properties"]["type"] == {
        "type": "array",
        "items": {"type": "object", "additionalProperties": True},
        "default": [{"type": "int"}],
    }
