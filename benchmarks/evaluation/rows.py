import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

Row = dict[str, Any]
Score = TypeVar("Score")


def read_rows(file: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), start=1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise SystemExit(f"{file}, line {number}: {error}. Write one JSON object on each line.") from None
    return rows


async def each_row(judge: Callable[[Row], Awaitable[Score]], rows: list[Row], jobs: int) -> list[Score]:
    """Several at a time, which the engine batches."""
    slots = asyncio.Semaphore(jobs)

    async def judged(row: Row) -> Score:
        async with slots:
            return await judge(row)

    return await asyncio.gather(*map(judged, rows))


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"
