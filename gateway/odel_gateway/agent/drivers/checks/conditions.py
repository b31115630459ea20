"""Whether an action that the user tied to a condition is due."""

from dataclasses import dataclass

from odel_gateway.agent.drivers.retelling import listed, summary_of
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.shortening import brief
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import TEXT, FewShot, ask_object, object_of

_YES_NO = {"enum": ["yes", "no"]}
_NONE = "none"
_SCHEMA = {
    "anyOf": [
        object_of(conjunction={"const": _NONE}),
        object_of(conjunction=TEXT, question=TEXT, go_ahead_on=_YES_NO),
    ]
}
_TOKENS = 96


def _case(message: str, action: str, *condition: str) -> tuple[str, object]:
    keys = ("conjunction", "question", "go_ahead_on")
    return f"Message: {message}\nAction: {action}", dict(zip(keys, condition or [_NONE], strict=False))


_FIND = FewShot(
    "Copy the conjunction with which the message makes the action depend on a condition, or write none. Then turn "
    "the condition into a yes-or-no question.",
    [
        _case("If the soil is dry, water the roses", "Water a bed.", "If", "Is the soil dry?", "yes"),
        _case("Look up the tides and then fax them to Ola", "Send a fax."),
        _case("Book F2 unless it is full", "Book a ferry.", "unless", "Is F2 full?", "no"),
        _case("The roses are wilting, so water them", "Water a bed."),
        _case("Feed hive 3 if it has not been fed", "Feed a hive.", "if", "Has hive 3 been fed?", "no"),
        _case("My car broke down. Get me off the ferry and tell Ola afterwards.", "Send a fax."),
        _case(
            "Start the pump when the tank is over 30%, otherwise fax Ola",
            "Send a fax.",
            "otherwise",
            "Is the tank over 30%?",
            "no",
        ),
        _case("Give the herbs two litres", "Water a bed."),
    ],
)
_READ = FewShot(
    "Answer the question from the results.",
    [
        (
            "tank_level() gave: 18%\n\nIs the tank below 30%?",
            {"reason": "The tank is at 18%, and 18 is less than 30.", "answer": "yes"},
        ),
        (
            "hive_info(3) gave: 2 frames, feeding planned\n\nHas hive 3 been fed?",
            {"reason": "Feeding is only planned.", "answer": "no"},
        ),
        (
            "ferry_info(F2) gave: 12 seats left\n\nDoes F2 have more than 20 seats left?",
            {"reason": "F2 has 12 seats left, and 12 is less than 20.", "answer": "no"},
        ),
    ],
)


@dataclass(frozen=True)
class Condition:
    question: str
    go_ahead_on: str


async def condition_of(llm: Llm, transcript: Transcript, tool: ToolSpec) -> Condition | None:
    question = f"Message: {brief(transcript.words)}\nAction: {summary_of(tool)}"
    found = await ask_object(llm, _FIND, question, _SCHEMA, _TOKENS)
    if not found or found["conjunction"] == _NONE or found["conjunction"].casefold() not in transcript.words.casefold():
        return None
    return Condition(found["question"], found["go_ahead_on"])


async def why_not(llm: Llm, transcript: Transcript, condition: Condition) -> str | None:
    """None if the results say that it holds."""
    question = f"{listed([result for result in transcript.results if result.ran])}\n\n{condition.question}"
    read = await ask_object(llm, _READ, question, object_of(reason=TEXT, answer=_YES_NO), _TOKENS)
    return read["reason"] if read and read["answer"] != condition.go_ahead_on else None
