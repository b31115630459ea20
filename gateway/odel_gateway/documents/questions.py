"""What a question about documents means: what it refers to, and whether a few passages can answer it."""

from collections.abc import Sequence

from odel_gateway.core.history import Exchange
from odel_gateway.text.shortening import brief, shortened
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import FewShot, ask_label, ask_object

_SUBJECT_TOKENS = 24
_SUBJECT_SCHEMA = {
    "type": "object",
    "properties": {"about": {"type": "string", "maxLength": 60}},
    "required": ["about"],
    "additionalProperties": False,
}
_SUBJECT = FewShot(
    "Name the thing or person that the last message is about.",
    [
        (
            "User: Who built the Eiffel Tower?\nYou: Gustave Eiffel's firm.\nUser: how tall is it?",
            {"about": "Eiffel Tower"},
        ),
        ("User: When is the rent due?\nYou: On the first.\nUser: When do swallows migrate?", {"about": "swallows"}),
        ("User: Who wrote Emma?\nYou: Jane Austen wrote it.\nUser: And where did she live?", {"about": "Jane Austen"}),
        ("User: Tell me about Peru\nYou: It lies in the Andes.\nUser: Who is Ada Lovelace?", {"about": "Ada Lovelace"}),
        ("User: What does the boiler cost?\nYou: 900 euros.\nUser: and the warranty?", {"about": "boiler warranty"}),
        (
            "User: What is the speed of the X200?\nYou: 40 knots.\nUser: What about the X300?",
            {"about": "speed of the X300"},
        ),
    ],
)
WHOLE_FILE, SMALL_TALK, _DETAIL, _GENERAL = "whole_file", "small_talk", "detail", "general"
_SCOPE = FewShot(
    f'Sort each message.\n"{WHOLE_FILE}": asks for a summary, a count or an overview of a file, document or table\n'
    f'"{_DETAIL}": asks for one fact from a file\n"{_GENERAL}": is not about a file\n'
    f'"{SMALL_TALK}": greets, thanks or remarks, and asks for nothing',
    [
        ("Who signed the contract?", _DETAIL),
        ("Summarise the whole thing for me", WHOLE_FILE),
        ("How many moons does Mars have?", _GENERAL),
        ("How many entries are in the spreadsheet?", WHOLE_FILE),
        ("What does the manual say about cleaning?", _DETAIL),
        ("Give me a summary of the Trojan War", _GENERAL),
        ("Evening, Odel!", SMALL_TALK),
        ("What is minutes.docx about?", WHOLE_FILE),
        ("What is the total on the bill?", _DETAIL),
        ("Given this paragraph about owls, list what they eat", _GENERAL),
        ("how many pages does it have", WHOLE_FILE),
        ("How many days of leave do I get?", _DETAIL),
        ("tl;dr please", WHOLE_FILE),
        ("Why do tides turn?", _GENERAL),
        ("Splendid, that helps", SMALL_TALK),
        ("What are the main points of the report?", WHOLE_FILE),
        ("Which price is listed for the blue chair in stock.csv?", _DETAIL),
        ("Summarise the life of Mozart", _GENERAL),
        ("What is Tom's phone number in the staff table?", _DETAIL),
    ],
)


async def standing_alone(llm: Llm, words: str, history: Sequence[Exchange]) -> str:
    """The words, with what they leave unsaid. Naming that takes a third of the time that rewriting them would."""
    if not history:
        return words
    earlier = [f"User: {shortened(turn.words, 150)}\nYou: {shortened(turn.reply, 150)}" for turn in history[-2:]]
    question = "\n".join([*earlier, f"User: {brief(words)}"])
    answer = await ask_object(llm, _SUBJECT, question, _SUBJECT_SCHEMA, _SUBJECT_TOKENS)
    return words if answer is None or terms(answer["about"]) <= terms(words) else f"{answer['about']}: {words}"


async def scope_of(llm: Llm, words: str) -> str | None:
    return await ask_label(llm, _SCOPE, brief(words), [WHOLE_FILE, _DETAIL, _GENERAL, SMALL_TALK])
