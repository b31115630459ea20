"""Dates and sums that a request only describes. A small model can say what to work out, but gets the result wrong."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from odel.errors import InvalidInput
from odel_gateway.agent.drivers.checks.judge import Judge
from odel_gateway.agent.drivers.checks.values import dates_in, figures_in, scalars
from odel_gateway.agent.drivers.retelling import known_from, request_of
from odel_gateway.core.calls import Call
from odel_gateway.core.transcript import Transcript
from odel_gateway.tools.calculator import evaluate
from odel_gateway.upstream.questions import PHRASE, FewShot, object_of

_PERCENTAGE = re.compile(r"[\d.,]+ ?%")
_OPERATION = re.compile(r"\d\D*[-+*/%]\D*\d")
_DAYS = FewShot(
    "List the days that the message speaks of, in English, as a calculator of dates reads them.",
    [
        ("Message: Which boats sail tomorrow at 9:10?", {"days": ["tomorrow"]}),
        ("Message: Water the leeks at 7:30", {"days": []}),
        ("Message: Change Ola's Friday crossing to the 3rd of May", {"days": ["friday", "3 May"]}),
        ("Message: Remind me in a fortnight to feed the bees", {"days": ["today + 14 days"]}),
        ("Message: Wie war die Flut gestern, und wie ist sie heute Abend?", {"days": ["yesterday", "today"]}),
        ("Message: Put Monday's delivery back by two days", {"days": ["monday", "monday + 2 days"]}),
    ],
)
_DAYS_SCHEMA = object_of(days={"type": "array", "items": PHRASE, "maxItems": 7})
_SUM = FewShot(
    "If the request needs a figure that must be worked out from others, write that sum for a calculator.",
    [
        ("fare(F2) gave: 42 euros\n\nRequest: Fax Ola a third of the fare for F2", {"sum": "42 / 3"}),
        ("fare(F2) gave: 42 euros\n\nRequest: Fax Ola the fare for F2", {"sum": None}),
        ("shop(frame) gave: 31 in store, 2.20 apiece\n\nRequest: How much for 5 frames?", {"sum": "5 * 2.20"}),
        ("pump_speed() gave: 60\n\nRequest: Slow the pump down by 15", {"sum": "60 - 15"}),
        ("tank_level() gave: 18 litres\n\nRequest: Add 25 litres if the tank has under 30", {"sum": None}),
        ("jar_price() gave: 6.50, 80 left\n\nRequest: Bill Ola for 4 jars, less 10%", {"sum": "4 * 6.50 * 90%"}),
        ("tank_level() gave: 18 litres\n\nRequest: Fill the tank up to 50 litres", {"sum": "50 - 18"}),
        ("hive_info(3) gave: 12 kg\nhive_info(4) gave: 9 kg\n\nRequest: How heavy are hives 3 and 4?", {"sum": None}),
        ("harvest() gave: H1 14 kg, H2 9.5 kg\n\nRequest: How much honey is that in all?", {"sum": "14 + 9.5"}),
    ],
)
_SUM_SCHEMA = object_of(sum={"anyOf": [PHRASE, {"type": "null"}]})


class Workings:
    """For one turn. The model writes each expression, and the calculator solves it."""

    def __init__(self, judge: Judge, transcript: Transcript) -> None:
        self.answers: set[str] = set()
        """The notes that answer a question of the user's, and so belong in the reply."""
        self._judge = judge
        self._transcript = transcript
        self._solved: dict[str, str] = {}

    @property
    def notes(self) -> list[str]:
        return [f"{expression} = {result}" for expression, result in self._solved.items()]

    async def contradict(self, calls: Sequence[Call]) -> bool:
        """Whether the calls hold a date or a figure of the model's own, and the calculator has another."""
        transcript = self._transcript
        written = " ".join(str(value) for call in calls for _, value in scalars(call))
        # A share is no figure to pass on as it is.
        given = f"{_PERCENTAGE.sub('', request_of(transcript))}\n{known_from(transcript, transcript.results)}"
        is_wrong = False
        if dates := dates_in(written) - dates_in(given):
            days = dates_in(await self._days())
            is_wrong = bool(days) and not dates <= days
        if figures := figures_in(written) - figures_in(given):
            total = figures_in(self._solved.get(await self._sum(), ""))
            is_wrong |= bool(total) and not total & figures
        return is_wrong

    async def answer(self) -> None:
        """For a question that the results leave open, though no look-up would add to them."""
        if expression := await self._sum():
            self.answers.add(f"{expression} = {self._solved[expression]}.")

    async def _sum(self) -> str:
        """One that takes a figure from the results so far, if the request needs such a one."""
        known = known_from(self._transcript, self._transcript.results)
        if not figures_in(known):
            return ""
        found = await self._judge.ask(_SUM, f"{known}\n\n{request_of(self._transcript)}", _SUM_SCHEMA)
        expression = (found and found["sum"]) or ""
        is_a_sum = _OPERATION.search(expression) and figures_in(expression) & figures_in(known)
        return expression if is_a_sum and await self._solve(expression) else ""

    async def _days(self) -> str:
        found = await self._judge.ask(_DAYS, request_of(self._transcript, "Message"), _DAYS_SCHEMA)
        # A time of day would be solved as one of today's.
        return " ".join([await self._solve(day) for day in (found["days"] if found else []) if ":" not in day])

    async def _solve(self, expression: str) -> str:
        with suppress(InvalidInput):
            self._solved[expression] = await asyncio.to_thread(evaluate, expression, self._transcript.now)
        return self._solved.get(expression, "")
