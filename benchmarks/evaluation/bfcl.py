"""Operators' tools, on the Berkeley Function Calling Leaderboard's simple and irrelevance sets.

Each case's function is the only tool of an agent with the default system message. Values are compared by the
leaderboard's rules.
"""

import re
from pathlib import Path
from typing import Any

from benchmarks.evaluation.choosing import calls_for
from benchmarks.evaluation.rows import Row, each_row, read_rows, share
from odel_gateway.core.calls import Arguments
from odel_gateway.core.driver import Offer, ToolSpec
from odel_gateway.tools.schemas import parameters_schema
from odel_gateway.upstream.llm import Llm


async def score(llm: Llm, rows: list[Row], file: Path, jobs: int) -> str:
    """A set without answers in `possible_answer` beside it is one in which no call is right."""
    answer_file = file.parent / "possible_answer" / file.name
    answers = {row["id"]: row["ground_truth"][0] for row in read_rows(answer_file)} if answer_file.exists() else {}

    async def judge(row: Row) -> tuple[bool, bool]:
        function, words = row["function"][0], row["question"][0][-1]["content"]
        tools = [ToolSpec(function["name"], function["description"], parameters_schema(function["parameters"]))]
        calls = await calls_for(llm, Offer(tools, tools), words)
        is_right = not calls
        if answers:
            (accepted,) = answers[row["id"]].values()
            is_right = len(calls) == 1 and accepts(accepted, calls[0].arguments)
        if not is_right:
            made = [call.arguments for call in calls]
            print(f"  miss: {row['id']} {words[:200]!r} gave {made}, not {answers.get(row['id'], 'no call')}")
        return is_right, bool(calls)

    right, called = map(sum, zip(*await each_row(judge, rows, jobs), strict=True))
    return f"right {share(right, len(rows))}; function called {called}"


def accepts(accepted: dict[str, list[Any]], arguments: Arguments) -> bool:
    """`accepted` lists each argument's right values, with "" among them if it may be left out."""
    return set(arguments) <= set(accepted) and all(
        any(_same(arguments[name], value) for value in values) if name in arguments else "" in values
        for name, values in accepted.items()
    )


def _same(given: Any, expected: Any) -> bool:
    if isinstance(given, str) and isinstance(expected, str):
        return _plain(given) == _plain(expected)
    if isinstance(given, list) and isinstance(expected, list):
        return len(given) == len(expected) and all(map(_same, given, expected))
    if isinstance(given, dict) and isinstance(expected, dict):
        return accepts({key: value if isinstance(value, list) else [value] for key, value in expected.items()}, given)
    return bool(given == expected) and isinstance(given, bool) == isinstance(expected, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
