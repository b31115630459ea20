"""Scores Odel's agent against the models of a running Odel, and prints the misses.

Each set is a JSON Lines file, whose kind follows from its keys: `tool` or `tools` (tool choice), `function` (BFCL),
or `recalls` on some rows (memory).
"""

import argparse
import asyncio
import sys
from pathlib import Path

import dotenv

from benchmarks.evaluation import bfcl, recall, tool_choice
from benchmarks.evaluation.rows import read_rows
from odel.errors import OdelError, not_ready
from odel_gateway.settings import GatewaySettings
from odel_gateway.upstream import Services

_OWN_SETS = [Path(__file__).parents[1] / "sets" / name for name in ("tools-test.jsonl", "recall.jsonl")]


async def run(options: argparse.Namespace) -> None:
    services = Services(GatewaySettings())
    try:
        llm = await services.backend(options.model)
        if (health := await llm.upstream.health()).status != "ready":
            raise not_ready(llm.upstream.name, health)
        print(f"{health.model} on {health.device or llm.upstream.name}")
        for file in options.sets:
            rows = read_rows(file)
            middle = len(rows) // 2
            rows = {None: rows, "first": rows[:middle], "second": rows[middle:]}[options.half][:: options.every]
            keys = {key for row in rows for key in row}
            if "function" in keys:
                result = await bfcl.score(llm, rows, file, options.jobs)
            elif "recalls" in keys:
                result = await recall.score(rows, options.budget, options.model)
            elif keys & {"tool", "tools"}:
                result = await tool_choice.score(llm, rows, options.jobs)
            else:
                raise SystemExit(f"{file} is no set of a known kind. --help lists their keys.")
            print(f"{file.name}: {result}")
    finally:
        await services.close()


def main() -> None:
    parser = argparse.ArgumentParser("make eval", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=_OWN_SETS)
    parser.add_argument("--half", choices=["first", "second"], help="score only that half of each set")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score only every Nth row")
    parser.add_argument("--jobs", type=int, default=8, help="how many rows at a time")
    parser.add_argument("--model", help="an llm backend")
    parser.add_argument("--budget", type=int, default=2048, help="the prompt's tokens, for a memory set")
    dotenv.load_dotenv(".env", encoding="utf-8-sig")
    try:
        asyncio.run(run(parser.parse_args()))
    except (OdelError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
