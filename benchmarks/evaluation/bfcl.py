"""Operators' tools, on the Berkeley Function Calling Leaderboard's simple and irrelevance sets.

Each case's function is offered beside the five built-in tools. Values are compared by the leaderboard's rules.
"""

import re
from pathlib import Path
from typing import Any

import jsonschema

from benchmarks.evaluation.rows import Row, read_rows, share
from odel.errors import UpstreamFailed
from odel_gateway.upstream.questions import BAD_ARGUMENTS
from odel_gateway.agent.decide import decide
from odel_gateway.tools.tool import Arguments, Cue
from odel_gateway.tools.built_in import BUILT_IN
from odel_gateway.tools.operators import Handling, operators_tool
from odel_gateway.tools.schemas import parameters_schema
from odel_gateway.upstream.llm import Llm


async def score(llm: Llm, rows: list[Row], file: Path) -> str:
    """A set without answers in `possible_answer` beside it is one in which no call is right."""
    answer_file = file.parent / "possible_answer" / file.name
    answers = {row["id"]: row["ground_truth"][0] for row in read_rows(answer_file)} if answer_file.exists() else {}
    right = called = refused = broken = 0
    for row in rows:
        function, words = row["function"][0], row["question"][0][-1]["content"]
        schema = parameters_schema(function["parameters"])
        tool = operators_tool(function["name"], function["description"], schema, _never_run, Handling())
        plan = await decide(llm, [*BUILT_IN.values(), tool], words)
        chosen = [choice.name for choice in plan.tools] if plan else []
        called += tool.name in chosen
        outcome: object = chosen
        is_right = not chosen and not answers
        if answers and chosen == [tool.name]:
            try:
                outcome = arguments = await tool.write_arguments(llm, Cue(words, [], [], [], _never_run))
                broken += not jsonschema.Draft202012Validator(schema).is_valid(arguments)
                (accepted,) = answers[row["id"]].values()
                is_right = accepts(accepted, arguments)
            except UpstreamFailed as error:
                if error.code != BAD_ARGUMENTS:
                    raise
                outcome, refused = error.message, refused + 1
        right += is_right
        if not is_right:
            print(f"  miss: {row['id']} {words[:200]!r} gave {outcome}, not {answers.get(row['id'], 'no call')}")
    arguments_report = f"; arguments that break their schema {broken}, withheld {refused}" if answers else ""
    return f"right {share(right, len(rows))}; function chosen {called}{arguments_report}"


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


async def _never_run(_: object) -> str:
    raise AssertionError("Scoring writes arguments and runs nothing.")
