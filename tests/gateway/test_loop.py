"""The loop, on a model with a tool format and with the checks off, as a capable backend runs it."""

import pytest

from odel_gateway.settings import UpstreamSettings
from tests.support.scripted import Pause
from tests.support.servers import events_of
from tests.support.stack import notice_codes, of_type

MODULE = '''
import asyncio
from odel.tools import ToolError, tool

both = asyncio.Barrier(2)

@tool
def stock(item: str) -> str:
    """Tell how many of an item there are."""
    if item == "ghost":
        raise ToolError("No such item.")
    return "x" * 1500 + f" {len(item)} of {item}"

@tool(timeout_s=20)
async def meet(name: str) -> str:
    """Wait for another call."""
    await both.wait()
    return f"{name} came"

@tool
def order(item: str, count: int) -> str:
    """Order more."""
    return "Ordered."
'''


def install(stack, agent="", **endpoint):
    stack.install(odel=f'modules = "kit.py"\n{agent}', kit_py=MODULE)
    upstreams = {name: UpstreamSettings(url=url) for name, url in stack.urls.items()}
    stack.restart_gateway(upstreams=upstreams | {"llm": UpstreamSettings(url=stack.urls["llm"], **endpoint)})
    return stack


@pytest.fixture
def shop(native):
    return install(native, checks=False)


def names(done):
    return [call["name"] for call in done["tool_calls"]]


def test_a_plain_message_costs_one_model_call_even_with_the_checks_on(native):
    assert native.chat("hi")["text"] == "Fine."
    assert (len(native.llm.prompts), native.llm.decision_prompts) == (1, [])
    assert "generate_image" in native.llm.prompts[0]


def test_each_step_sees_whole_results_and_the_conversation_keeps_them(shop):
    shop.llm.will_call(("stock", {"item": "bolt"}))
    shop.llm.will_call(("order", {"item": "bolt", "count": 6}))
    shop.llm.will_reply("Ordered six.")
    done = shop.chat("Top up the bolts", conversation_id="c")
    assert (names(done), done["text"], done["notices"]) == (["stock", "order"], "Ordered six.", [])
    assert "x" * 1500 + " 4 of bolt" in shop.llm.prompts[1]
    shop.restart_gateway()
    shop.chat("Thanks", conversation_id="c")
    assert all(
        later.startswith(earlier) for earlier, later in zip(shop.llm.prompts, shop.llm.prompts[1:], strict=False)
    )
    _, ordered = shop.http.get("/conversations/c").json()["messages"][1]["tool_calls"]
    assert ordered == {
        "call_id": done["tool_calls"][1]["call_id"],
        "name": "order",
        "arguments": {"item": "bolt", "count": 6},
        "ok": True,
        "content": "Ordered.",
    }


def test_the_calls_of_a_step_run_side_by_side(shop):
    shop.llm.will_call(("meet", {"name": "Ada"}), ("meet", {"name": "Bo"}))
    results = of_type(shop.events("Meet"), "tool_result")
    assert sorted(result["content"] for result in results) == ["Ada came", "Bo came"]
    assert shop.llm.prompts[1].index("Ada came") < shop.llm.prompts[1].index("Bo came")


def test_a_failure_goes_back_to_the_model_and_is_admitted_unless_made_good(shop):
    shop.llm.will_call(("stock", {"item": "ghost"}))
    shop.llm.will_reply("All is well.")
    done = shop.chat("Count")
    assert "No such item." in shop.llm.prompts[1]
    assert done["text"] == "The stock tool failed. No such item.\n\nAll is well."
    assert [(notice["code"], notice["failure"]) for notice in done["notices"]] == [("tool_failed", True)]

    shop.llm.will_call(("stock", {"item": "ghost"}))
    shop.llm.will_call(("stock", {"item": "nut"}))
    done = shop.chat("Count")
    assert (done["text"], [notice["failure"] for notice in done["notices"]]) == ("Fine.", [False])


def test_arguments_that_break_the_schema_go_back_to_the_model(shop):
    shop.llm.will_call(("order", {"item": "nut", "count": "many"}))
    shop.llm.will_call(("order", {"item": "nut", "count": 9}))
    done = shop.chat("Order")
    assert ([call["arguments"]["count"] for call in done["tool_calls"]], done["text"]) == ([9], "Fine.")
    assert "'many' is not of type 'integer'" in shop.llm.prompts[1]


def test_the_same_call_runs_again_only_after_something_new(shop):
    for _ in range(2):
        shop.llm.will_call(("stock", {"item": "nut"}))
    done = shop.chat("Count")
    assert (names(done), notice_codes(done), done["text"]) == (["stock"], ["repeated_call"], "Fine.")
    assert shop.llm.generations[-1].calls.grammar is None

    for call in [("stock", {"item": "nut"}), ("order", {"item": "nut", "count": 1}), ("stock", {"item": "nut"})]:
        shop.llm.will_call(call)
    assert names(shop.chat("Count")) == ["stock", "order", "stock"]


def test_at_max_steps_the_model_must_answer(native):
    install(native, "max_steps = 2", checks=False)
    for count in (1, 2):
        native.llm.will_call(("order", {"item": "nut", "count": count}))
    done = native.chat("Order")
    assert (names(done), notice_codes(done), done["text"]) == (["order"] * 2, ["max_steps"], "Fine.")
    assert [generation.calls.grammar is None for generation in native.llm.generations] == [False, False, True]


def test_results_that_do_not_fit_are_cut_with_a_notice(native):
    install(native, "memory.tokens = 1000", checks=False)
    native.llm.will_call(("stock", {"item": "nut"}), ("stock", {"item": "bolt"}))
    done = native.chat("Count")
    assert (notice_codes(done), done["status"]) == (["result_cut"] * 2, "completed")
    assert 500 < native.llm.prompts[1].count("x") < 1000


def test_words_before_a_call_are_a_paragraph_of_the_reply(shop):
    shop.llm.will_call(("stock", {"item": "nut"}), saying="Let me look.")
    assert shop.chat("Count")["text"] == "Let me look.\n\nFine."


def test_a_limit_on_the_reply_does_not_cut_a_call(shop):
    for _ in range(2):
        shop.llm.will_call(("stock", {"item": "nut"}))
    done = shop.chat("Count", max_tokens=10)
    assert (names(done), done["text"], done["notices"]) == (["stock"], "Fine.", [])


def test_a_cancelled_turn_keeps_the_steps_that_it_made(shop):
    shop.llm.will_call(("order", {"item": "nut", "count": 1}))
    shop.llm.will_reply(pause := Pause())
    with shop.open_chat("Order", conversation_id="c") as response:
        events = events_of(response)
        start = next(events)
        assert pause.reached.wait(10)
        shop.http.post(f"/turns/{start['turn_id']}/cancel")
    assert shop.chat("Well?", conversation_id="c")["status"] == "completed"
    assert "Ordered." in shop.llm.prompts[-1]


def test_a_further_search_adds_its_passages_to_the_numbered_list(shop):
    shop.add_documents(boiler="The boiler warranty lasts seven years.", roof="The roof was tiled during spring.")
    shop.llm.will_call(("search_documents", {"query": "roof tiled"}))
    shop.llm.will_reply("The roof was tiled during spring.")
    events = shop.events("Boiler warranty?")
    (sources,) = of_type(events, "sources")
    assert [(source["number"], source["title"]) for source in sources["sources"]] == [(1, "boiler"), (2, "roof")]
    assert events[-1]["text"] == "The roof was tiled during spring [2]."


def test_reasoning_is_an_event_and_never_reply_text(native):
    install(native, reasons=True)
    native.llm.will_reply("<think>Two and two.</think>\n\nFour.")
    events = native.events("Sum", speak=True)
    assert "".join(event["delta"] for event in of_type(events, "reasoning")) == "Two and two."
    assert (events[-1]["text"], native.tts.said) == ("Four.", [("Four.", "first")])
    assert "Use <think>" in native.llm.prompts[0]


def test_a_model_with_a_tool_format_can_be_guided_all_the_same(native):
    install(native, driver="guided")
    native.llm.will_choose("stock", item="nut")
    assert names(native.chat("Count the nuts")) == ["stock"]
    assert not any("<tool_call>" in prompt for prompt in native.llm.prompts)


def test_a_cancel_in_mid_step_keeps_the_calls_that_have_ended(shop):
    shop.llm.will_call(("order", {"item": "nut", "count": 1}), ("meet", {"name": "Ada"}))
    with shop.open_chat("Order", conversation_id="c") as response:
        result = next(event for event in events_of(response) if event["type"] == "tool_result")
        shop.http.post(f"/turns/{result['turn_id']}/cancel")
    assert names(shop.http.get("/conversations/c").json()["messages"][1]) == ["order"]


def test_a_v1_client_may_poll_and_is_sent_no_call_that_it_forbade(shop):
    tools = [{"type": "function", "function": {"name": "status"}}]
    call = {"id": "1", "function": {"name": "status", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Wait for it"},
        {"role": "assistant", "content": "Looking.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Running."},
    ]
    reasons = []
    for choice in ("auto", "none"):
        shop.llm.will_call(("status", {}))
        answer = shop.http.post(
            "/v1/chat/completions", json={"messages": messages, "tools": tools, "tool_choice": choice}
        )
        reasons.append(answer.json()["choices"][0]["finish_reason"])
    assert (reasons, "Looking." in shop.llm.prompts[0]) == (["tool_calls", "stop"], True)
