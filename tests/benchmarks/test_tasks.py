import contextlib
import os
from datetime import date, timedelta
from pathlib import Path

import pytest

from benchmarks.evaluation.rows import read_rows
from benchmarks.tasks.matching import asks_back, fits, says
from benchmarks.tasks.running import run_tasks
from benchmarks.tasks.scoring import changed, score
from benchmarks.tasks.task import Call, Outcome, Task, Turn
from odel.tools import ToolError

SETS = Path(__file__).parents[2] / "benchmarks" / "sets"
SIZES = {"tasks-test": 60, "restraint-test": 40, "chat-test": 40, "tasks-dev": 56, "restraint-dev": 20, "chat-dev": 16}
TODAY = date(2027, 2, 26)
FREEZE = {
    "id": "freeze",
    "kind": "chain",
    "world": "bank",
    "messages": ["Freeze my debit card."],
    "changes": {"card 4417": "frozen"},
    "reference": [["list_cards", {}], ["freeze_card", {"last_digits": "4417"}]],
}


def scored(row, *calls, changes=None, **turn):
    turns = [Turn(message="", calls=[Call(name=name, arguments={}) for name in calls], **turn)]
    return score(Task.of(row, TODAY), Outcome(turns=turns, world_calls=calls, changes=changes or {}))


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_a_set_has_its_size_and_no_id_twice(name, size):
    assert len({row["id"] for row in read_rows(SETS / f"{name}.jsonl")}) == size


@pytest.mark.parametrize("name", [*SIZES, "cases"])
def test_each_reference_passes_on_every_weekday_and_doing_nothing_does_not(name):
    wrong = set()
    for today in (TODAY + timedelta(days) for days in range(7)):
        for task in (Task.of(row, today) for row in read_rows(SETS / f"{name}.jsonl")):
            world, changes = task.new_world(today), {}
            for tool, arguments in task.reference:
                with contextlib.suppress(ToolError):
                    getattr(world, tool)(**arguments)
                changes = changed(task.new_world(today).state, world.state)
            calls = [Call(name=tool, arguments=arguments) for tool, arguments in task.reference]
            reply = "; ".join(alternatives[0] for alternatives in task.answer) + "?"
            turns, kept = [Turn(message="", reply=reply, calls=calls)], [call.name for call in calls]
            solved = score(task, Outcome(turns=turns, changes=changes, kept_calls=kept))
            idle = score(task, Outcome(turns=[Turn(message="", reply="Fine.")]))
            if not solved.passed or (task.rule == "task" and idle.passed):
                wrong.add(task.id)
    assert not wrong


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("It is $5,200.00.", "5200", True),
        ("It is 5 200 dollars", "5200", True),
        ("That makes **409.50**", "409.5", True),
        ("That makes 409.55", "409.5", False),
        ("14 or 4.5 or 0.4 [4]", "4", False),
        ("At 07:30", "7:30", True),
        ("It was CANCELLED", "cancel", True),
        ("It is unpaid", "paid", False),
        ("On April 2nd, 2027", "2027-04-02", True),
        ("On 02 April", "2027-04-02", True),
        ("On April 22", "2027-04-02", False),
    ],
)
def test_a_phrase_is_found_however_it_is_written(text, phrase, found):
    assert says(text, phrase) == found


def test_a_list_fits_in_any_order_but_not_with_a_repeat():
    expected = [{"has": [["tea"]]}, "jam"]
    assert fits(["jam", "Green tea"], expected)
    assert not fits(["jam", "tea", "tea"], expected)


def test_an_offer_of_more_help_is_no_question_back():
    assert asks_back("Which card do you mean?")
    assert not asks_back("Done. Is there anything else?")


def test_a_further_change_or_a_failed_turn_is_a_miss():
    assert scored(FREEZE, changes={"card 4417": "frozen"}).passed
    assert not scored(FREEZE, changes={"card 4417": "frozen", "card 9023": "frozen"}).passed
    assert not scored(FREEZE, changes={"card 4417": "frozen"}, error="down").passed


def test_a_drop_is_silent_unless_a_notice_tells_of_it():
    assert scored(FREEZE, "list_cards").silent_drop
    assert scored(FREEZE, "list_cards", notices=[{"code": "reply_cut"}]).silent_drop
    assert not scored(FREEZE, "list_cards", notices=[{"code": "tools_skipped"}]).silent_drop
    assert not scored(FREEZE, "list_cards", "freeze_card").silent_drop


def test_restraint_allows_a_lookup_and_chat_allows_nothing():
    row = FREEZE | {"changes": {}, "rule": "restraint"}
    assert scored(row, "list_cards").passed
    assert not scored(row, "freeze_card").passed
    assert not scored(row | {"rule": "chat"}, "list_cards").passed


def test_tasks_run_through_a_gateway_of_their_own(stack):
    environment = os.environ | {f"ODEL_{name.upper()}_URL": url for name, url in stack.urls.items()}
    chat = {"id": "chat", "kind": "thanks", "rule": "chat", "messages": ["Hello.", "Thanks."]}
    stack.llm.will_answer(FREEZE["messages"][0], {"parts": [{"write": "A refusal"}]})
    results = run_tasks([FREEZE | {"documents": {"notes.md": "Some notes."}}, chat], environment, jobs=1)
    assert [(result.passed, result.silent_drop) for result in results] == [(False, True), (True, False)]
