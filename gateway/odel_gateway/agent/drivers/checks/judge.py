"""The short questions about one turn. Each is put to the model only once."""

from cachetools import LRUCache

from odel_gateway.agent.drivers.retelling import summary_of
from odel_gateway.core.driver import ToolSpec
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import TEXT, FewShot, ask_label, ask_object, ask_yes_no, object_of

_READS, _CHANGES = "It only gives information", "It takes an action"
_EFFECT = FewShot(
    "Say whether a tool only gives information, or takes an action in the world.",
    [
        ("tide_times: Look up the tides at a harbour.", _READS),
        ("book_ferry: Book a seat on a ferry.", _CHANGES),
        ("paint_needed: Work out the paint for a wall.", _READS),
        ("send_fax: Send a fax.", _CHANGES),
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
_READING_SCHEMA = object_of(reason=TEXT, answer={"enum": ["yes", "no"]})
_READING_TOKENS = 96

# By backend and tool. Unlike the other answers, these hold for every turn.
_effects: LRUCache[tuple[str, str], bool] = LRUCache(1024)


class Judge:
    def __init__(self, llm: Llm) -> None:
        self.llm = llm
        self._verdicts: dict[str, bool | None] = {}
        self._readings: dict[str, dict[str, str] | None] = {}

    async def agrees(self, question: str) -> bool:
        if question not in self._verdicts:
            self._verdicts[question] = await ask_yes_no(self.llm, question)
        return self._verdicts[question] is not False

    async def is_look_up(self, tool: ToolSpec) -> bool:
        if tool.read_only is not None or tool.built_in:
            return bool(tool.read_only)
        line = f"{tool.name}: {summary_of(tool)}"
        if (key := (self.llm.upstream.name, line)) not in _effects:
            _effects[key] = await ask_label(self.llm, _EFFECT, line, [_READS, _CHANGES]) == _READS
        return _effects[key]

    async def asks_for(self, request: str, tool: ToolSpec) -> bool:
        """Whether the tool does some part of the request."""
        does = summary_of(tool).rstrip(".")
        return await self.agrees(f"{request}\n\nDoes the message ask for this, among other things: {does}?")

    async def calls_for(self, request: str, tool: ToolSpec) -> bool:
        """Whether the tool does the request as a whole, and is not merely on its subject."""
        function = f"Functions:\n- {tool.name}: {summary_of(tool)}"
        return await self.agrees(f"{function}\n\n{request}\n\nDoes the request call for one of these functions?")

    async def is_answered(self, results: str, question: str) -> bool:
        return await self.agrees(f"{results}\n\nQuestion: {question}\n\nDoes the text above contain the answer?")

    async def reading(self, results: str, question: str) -> dict[str, str] | None:
        """The `answer` to a yes-or-no question, after a `reason`, without which numbers are compared at random."""
        if (asked := f"{results}\n\n{question}") not in self._readings:
            self._readings[asked] = await ask_object(self.llm, _READING, asked, _READING_SCHEMA, _READING_TOKENS)
        return self._readings[asked]
