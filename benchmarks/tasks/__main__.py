"""Scores whole tasks through a gateway of its own, against llm and rag services that are already running.

The sets are model-written and model-labelled. Those named `-test` are frozen, so tune on those named `-dev`.
`Task` in task.py describes a row.
"""

import argparse
import os
import signal
from pathlib import Path

import dotenv

from benchmarks.evaluation.rows import read_rows
from benchmarks.tasks.report import describe_miss, summarise
from benchmarks.tasks.running import run_tasks
from benchmarks.tasks.task import Result


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tasks", description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=6, help="how many tasks run at once")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every Nth row of each set")
    parser.add_argument("--only", nargs="+", metavar="ID", help="run these rows")
    parser.add_argument("--model", metavar="BACKEND", help="a backend in place of the default model")
    parser.add_argument("--source", type=Path, metavar="DIR", help="run the gateway of another checkout")
    parser.add_argument("--out", type=Path, help="append each result to this JSON Lines file")
    parser.add_argument("--quiet", action="store_true", help="print no misses, which keeps a frozen set unseen")
    options = parser.parse_args()
    if min(options.jobs, options.every) < 1:
        parser.error("--jobs and --every must be at least 1.")
    if options.source and not (options.source / "gateway" / "odel_gateway").is_dir():
        parser.error(f"{options.source} is no checkout of Odel.")
    rows = [row | {"set": file.name} for file in options.sets for row in read_rows(file)[:: options.every]]
    if options.only:
        rows = [row for row in rows if row["id"] in options.only]
        if unknown := set(options.only) - {row["id"] for row in rows}:
            parser.error(f"No row has the id {', '.join(sorted(unknown))}.")
    finished: list[Result] = []

    def note(result: Result) -> None:
        finished.append(result)
        if options.out:
            with options.out.open("a", encoding="utf-8") as file:
                print(result.model_dump_json(), file=file)
        if not (result.passed or options.quiet):
            print(describe_miss(result), flush=True)

    dotenv.load_dotenv(".env", encoding="utf-8-sig")
    # A run that `timeout` ends must still stop its gateway.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_tasks(rows, os.environ, jobs=options.jobs, model=options.model, source=options.source, on_result=note)
    except KeyboardInterrupt:
        raise SystemExit(f"Stopped after {len(finished)} of {len(rows)} tasks.") from None
    except RuntimeError as error:
        raise SystemExit(str(error)) from None
    finally:
        print(summarise(finished))


if __name__ == "__main__":
    main()
