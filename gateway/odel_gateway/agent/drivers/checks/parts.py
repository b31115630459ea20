"""The parts of a request. They come from the user's own words, never from a document's or a result's."""

from dataclasses import dataclass
from typing import Literal

from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.driver import Schema
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import PHRASE, FewShot, ask_object, object_of

Kind = Literal["ask", "do", "write", "fact"]

_KINDS: tuple[Kind, ...] = ("ask", "do", "write", "fact")
_YES_NO: Schema = {"enum": ["yes", "no"]}
_CONDITIONAL = object_of(**{"if": PHRASE, "is": _YES_NO, "do": PHRASE})
_FOR_ALL = object_of(**{"all": PHRASE, "do": PHRASE})
_PART = {"anyOf": [*(object_of(**{kind: PHRASE}) for kind in _KINDS), _CONDITIONAL, _FOR_ALL]}
_SCHEMA = object_of(parts={"type": "array", "items": _PART, "minItems": 1, "maxItems": 16})
_TOKENS = 256
_EXAMPLES = [
    ("Message: Get me on the cheapest boat to Hull", [{"do": "Book the cheapest boat to Hull"}]),
    ("Message: Is it still possible to book F2?", [{"ask": "Can F2 still be booked?"}]),
    (
        "Message: Water the roses unless the soil is wet",
        [{"if": "Is the roses' soil wet?", "is": "no", "do": "Water the roses"}],
    ),
    (
        "Message: The herbs and the leeks are wilting, so could you water them?",
        [{"do": "Water the herbs"}, {"do": "Water the leeks"}],
    ),
    (
        "Message: Book F8, then let Ola know, and tell me when it leaves",
        [{"do": "Book F8"}, {"do": "Let Ola know that F8 is booked"}, {"ask": "When does F8 leave?"}],
    ),
    (
        "Message: Ola is curious whether the pump can be switched off at night.",
        [{"ask": "Can the pump be switched off at night?"}],
    ),
    (
        "Message: Check F2. If it has seats take it, otherwise F8",
        [
            {"if": "Does F2 have seats?", "is": "yes", "do": "Book F2"},
            {"if": "Does F2 have seats?", "is": "no", "do": "Book F8"},
        ],
    ),
    (
        "Message: Show me the tides for Hull and Dover",
        [{"ask": "What are the tides in Hull?"}, {"ask": "What are the tides in Dover?"}],
    ),
    (
        "Earlier, the user wrote: Feed a hive\nThe assistant replied: Which one?\n\nMessage: Nummer 3, bitte",
        [{"do": "Feed hive 3"}],
    ),
    (
        "Message: Fax Ola a third of the fare for F2.",
        [{"ask": "What is the fare for F2?"}, {"ask": "What is a third of it?"}, {"do": "Fax that amount to Ola"}],
    ),
    (
        "Message: Feed hive 3 if it has not been fed, or else leave it",
        [{"if": "Has hive 3 been fed?", "is": "no", "do": "Feed hive 3"}],
    ),
    ("Message: It's a heatwave, water every bed we have", [{"all": "beds", "do": "Water the bed"}]),
    (
        "Message: Look up high tide and print it on a label",
        [{"ask": "When is high tide?"}, {"do": "Print that time on a label"}],
    ),
    ("Message: Scrap all of Ola's crossings", [{"all": "Ola's crossings", "do": "Cancel the crossing"}]),
    ("Message: I get seasick, by the way", [{"fact": "The user gets seasick"}]),
    (
        "Earlier, the user wrote: A motto for my boat\nThe assistant replied: Ever onward.\n\nMessage: It's a canoe",
        [{"write": "A motto for a canoe"}],
    ),
    ("Message: Make a note that my hives are by the gate", [{"fact": "The user's hives are by the gate"}]),
    ("Message: Play some Bach and make up a rhyme on him", [{"do": "Play some Bach"}, {"write": "A rhyme on Bach"}]),
]
_PROMPT = FewShot(
    "Split the message into what the user asks about, wants done, wants written, or tells of themselves. Add nothing.",
    [(message, {"parts": parts}) for message, parts in _EXAMPLES],
)


@dataclass(frozen=True, eq=False)
class Part:
    kind: Kind
    text: str
    condition: str | None = None
    """A yes-or-no question."""
    go_ahead_on: str = "yes"
    each: str | None = None
    """What it is to be done to all of, until a result has listed them."""
    is_one_of_many: bool = False


async def parts_of(llm: Llm, transcript: Transcript) -> list[Part] | None:
    request = request_of(transcript, "Message")
    found = await ask_object(llm, _PROMPT, request, _SCHEMA, _TOKENS)
    if found is None:
        return None
    parts = [
        Part(kind, part[kind], part.get("if"), part.get("is", "yes"), part.get("all"))
        for part in found["parts"]
        for kind in _KINDS
        if kind in part
    ]
    # A small model likes to round an action off with a question of its own, such as whether there is anything else.
    said = terms(request)
    return [part for place, part in enumerate(parts) if not place or part.kind != "ask" or terms(part.text) & said]
