"""The short questions about one turn. Each is put to the model only once."""

from collections.abc import Collection, Sequence
from typing import Any

from cachetools import LRUCache

from odel_gateway.agent.drivers.retelling import summary_of
from odel_gateway.core.driver import Schema, ToolSpec
from odel_gateway.text.shortening import brief
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import PHRASE, FewShot, ask_label, ask_object, ask_yes_no, object_of

_READS, _CHANGES = "It only gives information", "It takes an action"
_EFFECT = FewShot(
    "Say whether a tool only gives information, or takes an action in the world.",
    [
        ("tide_times: Look up the tides at a harbour.", _READS),
        ("book_ferry: Book a seat on a ferry.", _CHANGES),
        ("paint_needed: Work out the paint for a wall.", _READS),
        ("send_fax: Send a fax.", _CHANGES),
        ("get_weight: Get the weight of one of the keeper's hives.", _READS),
        ("fit_curve: Fit a curve to points, and make a table of it.", _READS),
        ("set_pump: Switch the pump on or off.", _CHANGES),
    ],
)
_READING = FewShot(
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
_READING_SCHEMA = object_of(reason=PHRASE, answer={"enum": ["yes", "no"]})
_UNKNOWN = "unknown"
_FINDING = FewShot(
    f"Answer the question briefly, with words from the results. If they do not tell, write {_UNKNOWN}.",
    [
        ("ferry_info(F2) gave: leaves at 9:10, 12 seats left\n\nHow full is F2?", {"answer": "12 seats left"}),
        ("find_ferries(Hull) gave: F2 at 40 euros\n\nWhen does the ferry to Hull leave?", {"answer": _UNKNOWN}),
        ("hive_info(3) gave: fed on Monday\n\nHas hive 3 been fed?", {"answer": "fed on Monday"}),
        ("soil_moisture(roses) gave: dry\n\nHow is the soil of the herbs?", {"answer": _UNKNOWN}),
    ],
)
_EXTENT = FewShot(
    "Quote what the task acts on. Then say whether those words mean a single thing, or all things of a kind.",
    [
        ("Task: Stop the pump", {"object": "the pump", "means": "single"}),
        ("Task: Water every bed", {"object": "every bed", "means": "all"}),
        ("Task: Cancel my crossing", {"object": "my crossing", "means": "single"}),
        ("Task: Scrap Ola's crossings", {"object": "Ola's crossings", "means": "all"}),
        ("Task: Close down the north valve", {"object": "the north valve", "means": "single"}),
        ("Task: Pick whichever are ripe", {"object": "whichever are ripe", "means": "all"}),
        ("Task: Feed a hive", {"object": "a hive", "means": "single"}),
        ("Task: Pump some water", {"object": "some water", "means": "single"}),
    ],
)
_EXTENT_SCHEMA = object_of(object=PHRASE, means={"enum": ["single", "all"]})
_LISTING = FewShot(
    "List the ones that the request means, each by its id or name in the results.",
    [
        (
            "list_hives() gave: H1 (orchard), H2 (gate), H5 (orchard)\n\nRequest: Feed all hives in the orchard",
            {"ids": ["H1", "H5"]},
        ),
        ("tank_level() gave: 18%\n\nRequest: Water every bed", {"ids": []}),
        (
            "seats(F2) gave: 4A for Ola Berg, 40 euros; 7C for Tim Roy, 55 euros\n\nRequest: Warn every passenger",
            {"ids": ["Ola Berg", "Tim Roy"]},
        ),
        (
            "valves() gave: north: shut; south: open; pond: open; shed: shut\n\nRequest: Shut any that were left open",
            {"ids": ["south", "pond"]},
        ),
    ],
)
_LISTING_SCHEMA = object_of(ids={"type": "array", "items": PHRASE, "maxItems": 32})
MEDIA = ("a picture", "audio")
TEXT = "text"
_MEDIA = FewShot(
    "List what the user wants to get: a picture, audio, or text.",
    [
        ("Message: Who composed the Goldberg Variations?", {"wants": [TEXT]}),
        ("Message: the Hull ferry in fog, charcoal", {"wants": ["a picture"]}),
        ("Message: Announce the next departure over the speakers", {"wants": ["audio"]}),
        ("Message: Draft a timetable for watering the beds", {"wants": [TEXT]}),
        ("Message: My beehive needs an emblem", {"wants": ["a picture"]}),
        ("Message: What is the Danish for ferry?", {"wants": [TEXT]}),
        ("Message: Sketch a hive, and explain what drones do", {"wants": ["a picture", TEXT]}),
        ("Message: Four lines of verse on the tide", {"wants": [TEXT]}),
        ("Message: A sea shanty, please, and I'd rather listen than read", {"wants": ["audio"]}),
        ("Message: Which brush suits watercolours?", {"wants": [TEXT]}),
        ("Message: Put it more politely", {"wants": [TEXT]}),
    ],
)
_MEDIA_SCHEMA = object_of(wants={"type": "array", "items": {"enum": [*MEDIA, TEXT]}, "minItems": 1, "maxItems": 4})
_ONLY_TEXT, _SOME_MEDIA = "only text", "a picture or audio"
_ANY_MEDIA = FewShot(
    f"Say whether the user wants {_ONLY_TEXT}, or {_SOME_MEDIA}, with or without text.",
    [(message, _ONLY_TEXT if answer == {"wants": [TEXT]} else _SOME_MEDIA) for message, answer in _MEDIA.examples],
)
_TO_DRAW, _TO_TALK = "asks for a picture", "only goes on talking"
_FOLLOW_UP = FewShot(
    "The message follows a reply in words. Say whether it asks for a picture to be made, or only goes on talking.",
    [
        ("Message: Sketch that for me", _TO_DRAW),
        ("Message: What colour is its hull?", _TO_TALK),
        ("Message: I can almost see the harbour", _TO_TALK),
        ("Message: a lighthouse at dusk, in oils", _TO_DRAW),
        ("Message: Give me one more of those", _TO_TALK),
        ("Message: Could I get an image of it?", _TO_DRAW),
        ("Message: Lovely, what a scene", _TO_TALK),
        ("Message: My beehive needs an emblem", _TO_DRAW),
    ],
)
_NONE = "none"
_MENU = """Tools:
find_ferries: List the ferries to a port.
ferry_info: Get a ferry's time and free seats.
book_ferry: Book a seat on a ferry.
cancel_seat: Cancel a booked seat.
send_fax: Send a fax."""
_MATCHING = FewShot(
    "Name the tool that does the task, or none.",
    [
        (f"{_MENU}\n\nTask: Take Ola off the Friday boat", "cancel_seat"),
        ("Task: Water the roses", _NONE),
        ("Task: When does F2 leave?", "ferry_info"),
        ("Task: Let Ola know that F8 is full", "send_fax"),
        ("Task: Why do ferries float?", _NONE),
        ("Task: Get Ola a place on F8", "book_ferry"),
        ("Task: Stay as we are", _NONE),
        ("Task: Inform the skipper of it", "send_fax"),
        ("Task: Do not book her", _NONE),
    ],
)
_TOKENS = 96

# By backend and tool. Unlike the other answers, these hold for every turn.
_effects: LRUCache[tuple[str, str], bool] = LRUCache(1024)


class Judge:
    def __init__(self, llm: Llm) -> None:
        self.llm = llm
        self._verdicts: dict[str, bool | None] = {}
        self._answers: dict[tuple[str, str], dict[str, Any] | None] = {}

    async def agrees(self, question: str) -> bool:
        if question not in self._verdicts:
            self._verdicts[question] = await ask_yes_no(self.llm, question)
        return self._verdicts[question] is not False

    async def is_look_up(self, tool: ToolSpec) -> bool:
        if tool.read_only is not None:
            return tool.read_only
        line = f"{tool.name}: {summary_of(tool)}"
        if (key := (self.llm.upstream.name, line)) not in _effects:
            _effects[key] = await ask_label(self.llm, _EFFECT, line, [_READS, _CHANGES]) == _READS
        return _effects[key]

    async def asks_for(self, request: str, tool: ToolSpec) -> bool:
        """Whether the tool does some part of the request."""
        does = summary_of(tool).rstrip(".")
        return await self.agrees(f"{request}\n\nDoes the message ask for this, among other things: {does}?")

    async def media(self, message: str) -> list[str] | None:
        """The forms of reply that it asks for."""
        found = await self.ask(_MEDIA, message, _MEDIA_SCHEMA)
        if found is None:
            return None
        forms: list[str] = found["wants"]
        # Having named text, a small model tends to go on down the list. A single choice gives it no such chance.
        if TEXT in forms and set(forms) != {TEXT} and await self._picks(_ANY_MEDIA, message, _ONLY_TEXT, _SOME_MEDIA):
            return [TEXT]
        return forms

    async def only_talks_on(self, words: str) -> bool:
        """Whether a message that follows a reply in words, and seems to want a picture, wants none after all."""
        return await self._picks(_FOLLOW_UP, f"Message: {brief(words)}", _TO_TALK, _TO_DRAW)

    async def tool_for(self, task: str, tools: Sequence[ToolSpec], spent: Collection[str] = ()) -> list[ToolSpec]:
        """One or none. Made to call, a small model takes any tool whose arguments it has, even the opposite one."""
        if not (names := [tool.name for tool in tools if tool.name not in spent]):
            return []
        menu = "\n".join(f"{tool.name}: {summary_of(tool)}" for tool in tools)
        name = await ask_label(self.llm, _MATCHING, f"Tools:\n{menu}\n\nTask: {task}", [*names, _NONE])
        return [tool for tool in tools if tool.name == name]

    async def calls_for(self, request: str, tool: ToolSpec) -> bool:
        """Whether the tool does the request as a whole, and is not merely on its subject."""
        function = f"Functions:\n- {tool.name}: {summary_of(tool)}"
        return await self.agrees(f"{function}\n\n{request}\n\nDoes the request call for one of these functions?")

    async def is_answered(self, results: str, question: str) -> bool:
        found = await self.ask(_FINDING, f"{results}\n\n{question}", object_of(answer=PHRASE))
        if found is None:
            return True
        # An answer that only repeats the question, or holds a figure of the model's own, is none.
        news, known = terms(found["answer"]) - terms(question), terms(results)
        is_plain = found["answer"].casefold().rstrip(".") in ("yes", "no")
        return (is_plain or bool(news & known)) and all(term in known for term in news if term[0].isdigit())

    async def reading(self, results: str, question: str) -> dict[str, Any] | None:
        """The `answer` to a yes-or-no question, after a `reason`, without which numbers are compared at random."""
        return await self.ask(_READING, f"{results}\n\n{question}", _READING_SCHEMA)

    async def is_for_all(self, task: str) -> bool:
        found = await self.ask(_EXTENT, f"Task: {task}", _EXTENT_SCHEMA)
        return found is not None and found["means"] == "all"

    async def members(self, results: str, request: str) -> list[str]:
        found = await self.ask(_LISTING, f"{results}\n\n{request}", _LISTING_SCHEMA)
        return [name for name in dict.fromkeys(found["ids"] if found else []) if name.casefold() in results.casefold()]

    async def ask(self, prompt: FewShot, question: str, schema: Schema) -> dict[str, Any] | None:
        if (key := (prompt.instructions, question)) not in self._answers:
            self._answers[key] = await ask_object(self.llm, prompt, question, schema, _TOKENS)
        return self._answers[key]

    async def _picks(self, prompt: FewShot, question: str, label: str, other: str) -> bool:
        if (key := f"{prompt.instructions}\n{question}") not in self._verdicts:
            self._verdicts[key] = await ask_label(self.llm, prompt, question, [other, label]) == label
        return bool(self._verdicts[key])
