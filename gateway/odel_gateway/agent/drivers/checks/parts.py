"""The parts of a request. They come from the user's own words, never from a document's or a result's."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from odel_gateway.agent.drivers.retelling import request_of
from odel_gateway.core.driver import Schema
from odel_gateway.core.transcript import Transcript
from odel_gateway.text.shortening import brief
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import PHRASE, FewShot, ask_label, ask_object, object_of

Kind = Literal["ask", "do", "write", "fact"]

_KINDS: tuple[Kind, ...] = ("ask", "do", "write", "fact")
_QUESTION_MARKS = "?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}"
_ACTIONS: Schema = {"type": "array", "items": PHRASE, "maxItems": 8}
# Unless it must end at its question mark, a small model writes the whole branch into the question.
_QUESTION: Schema = {"type": "string", "pattern": rf'^[^"\\{{}}\n{_QUESTION_MARKS}]+[{_QUESTION_MARKS}]$'}
_BRANCH = object_of(**{"check": _QUESTION, "if yes": _ACTIONS, "if no": _ACTIONS})
_PART = {"anyOf": [*(object_of(**{kind: PHRASE}) for kind in _KINDS), _BRANCH]}
_SCHEMA = object_of(parts={"type": "array", "items": _PART, "minItems": 1, "maxItems": 16})
_TOKENS = 256
_EXAMPLES = [
    ("Message: Get me on the cheapest boat to Hull", [{"do": "Get me on the cheapest boat to Hull"}]),
    ("Message: Is it still possible to book F2?", [{"ask": "Is it still possible to book F2?"}]),
    (
        "Message: Water the roses unless the soil is wet",
        [{"check": "Is the roses' soil wet?", "if yes": [], "if no": ["Water the roses"]}],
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
        "Message: Are there seats on F2? If it has some take it, otherwise F8",
        [{"check": "Does F2 have seats?", "if yes": ["Book F2"], "if no": ["Book F8"]}],
    ),
    (
        "Message: Show me the tides for Hull and Dover",
        [{"ask": "What are the tides for Hull?"}, {"ask": "What are the tides for Dover?"}],
    ),
    (
        "Earlier, the user wrote: Feed a hive\nThe assistant replied: Which one?\n\nMessage: Nummer 3, bitte",
        [{"do": "Feed hive 3"}],
    ),
    (
        "Message: Fax Ola a third of the fare for F2.",
        [{"ask": "What is the fare for F2?"}, {"do": "Fax Ola a third of the fare"}],
    ),
    (
        "Message: Feed hive 3 if it has not been fed, or else leave it",
        [{"check": "Has hive 3 been fed?", "if yes": [], "if no": ["Feed hive 3"]}],
    ),
    ("Message: It's a heatwave, water every bed we have", [{"do": "Water every bed"}]),
    (
        "Message: How full is the tank? Should it be under 30%, start the pump and warn Ola",
        [{"check": "Is the tank under 30%?", "if yes": ["Start the pump", "Warn Ola of the low tank"], "if no": []}],
    ),
    (
        "Message: Look up high tide and tell the skipper",
        [{"ask": "When is high tide?"}, {"do": "Tell the skipper the time of high tide"}],
    ),
    (
        "Message: Buy 40 jars when the shed holds under 25",
        [{"check": "Does the shed hold under 25 jars?", "if yes": ["Buy 40 jars"], "if no": []}],
    ),
    ("Message: Is there enough water to do the beds?", [{"ask": "Is there enough water to do the beds?"}]),
    ("Message: I'd like a seat on F8", [{"do": "Book a seat on F8"}]),
    ("Message: I get seasick, by the way", [{"fact": "The user gets seasick"}]),
    (
        "Message: Slow the pump down by 15",
        [{"ask": "What is the pump's speed now?"}, {"do": "Set the pump's speed 15 lower than that"}],
    ),
    (
        "Earlier, the user wrote: A motto for my boat\nThe assistant replied: Ever onward.\n\nMessage: It's a canoe",
        [{"write": "A motto for a canoe"}],
    ),
    ("Message: Make a note that my hives are by the gate", [{"fact": "The user's hives are by the gate"}]),
    ("Message: Play some Bach and make up a rhyme on him", [{"do": "Play some Bach"}, {"write": "A rhyme on Bach"}]),
]
_PROMPT = FewShot(
    "Split the message into what the user asks about, wants done, wants written, or tells of themselves. "
    "Keep their words, and add nothing.",
    [(message, {"parts": parts}) for message, parts in _EXAMPLES],
)
_TO_KNOW, _TO_ACT = "only to know something", "to have something done"
_WISH = FewShot(
    "Say whether the user wants only to know something, or to have something done.",
    [
        ("Message: Could you water the beds?", _TO_ACT),
        ("Message: Could the beds be watered twice a day?", _TO_KNOW),
        ("Message: Do I need to feed hive 3?", _TO_KNOW),
        ("Message: Start the pump. How full is the tank?", _TO_ACT),
        ("Message: If I booked F2, would I get a seat on deck?", _TO_KNOW),
        ("Message: If F2 has seats, will you book one and fax Ola?", _TO_ACT),
        ("Message: How do I cancel a crossing?", _TO_KNOW),
        ("Message: Would you mind finding out the fare and telling the skipper?", _TO_ACT),
    ],
)


@dataclass(frozen=True, eq=False)
class Part:
    kind: Kind
    text: str
    condition: str | None = None
    """A yes-or-no question."""
    go_ahead_on: str = "yes"
    is_one_of_many: bool = False


async def parts_of(llm: Llm, transcript: Transcript) -> list[Part] | None:
    request = request_of(transcript, "Message")
    found = await ask_object(llm, _PROMPT, request, _SCHEMA, _TOKENS)
    if found is None:
        return None
    parts = [part for written in found["parts"] for part in _parts_in(written)]
    if any(part.kind == "do" for part in parts):
        # Splitting a question, a small model may go on to what it would do about the answer.
        is_a_question = transcript.words.rstrip().endswith(tuple(_QUESTION_MARKS))
        if is_a_question and await ask_label(llm, _WISH, request, [_TO_KNOW, _TO_ACT]) == _TO_KNOW:
            return [part for part in parts if part.kind != "do"] or [Part("ask", brief(transcript.words))]
        # In a list of actions, one that is about telling somebody is easily mistaken for a question.
        parts = [replace(part, kind="do") if _is_mislabelled(part) else part for part in parts]
    # A small model likes to round an action off with a question of its own, such as whether there is anything else.
    said = terms(request)
    return [part for place, part in enumerate(parts) if not place or part.kind != "ask" or terms(part.text) & said]


def _is_mislabelled(part: Part) -> bool:
    return part.kind == "ask" and not set(_QUESTION_MARKS) & set(part.text)


def _parts_in(written: dict[str, Any]) -> list[Part]:
    if "check" not in written:
        return [Part(kind, written[kind]) for kind in _KINDS if kind in written]
    question = written["check"]
    actions = [Part("do", text, question, answer) for answer in ("yes", "no") for text in written[f"if {answer}"]]
    return actions or [Part("ask", question)]
