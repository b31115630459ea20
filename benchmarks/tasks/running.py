"""Running many tasks at once against one gateway."""

import itertools
import json
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date
from pathlib import Path
from typing import Any

import httpx

from benchmarks.tasks.conversation import converse
from benchmarks.tasks.gateway import install_agent, running_gateway
from benchmarks.tasks.scoring import changed, score
from benchmarks.tasks.task import Result, Task
from odel.keys import Keys

_SILENCE_S = 900


def run_tasks(
    rows: Iterable[dict[str, Any]],
    environment: Mapping[str, str],
    *,
    jobs: int = 6,
    model: str | None = None,
    source: Path | None = None,
    on_result: Callable[[Result], None] = lambda _: None,
) -> list[Result]:
    """`environment` is the gateway's whole environment. The results are in the order of the rows."""
    today = date.today()
    tasks = [Task.of(row, today) for row in rows]
    # The rag service keeps documents by owner, so no two runs may share a name.
    run_id, reporting, stopped = secrets.token_hex(4), threading.Lock(), threading.Event()
    with tempfile.TemporaryDirectory(prefix="odel-tasks-") as temporary, ThreadPoolExecutor(jobs) as pool:
        folder = Path(temporary)
        records = [install_agent(folder, f"task{number}", task, today) for number, task in enumerate(tasks)]
        keys = Keys(folder / "data")
        tokens = [keys.add(f"tasks-{run_id}-{number}")[1] for number in range(len(tasks))]

        def run(number: int, url: str) -> Result:
            task, headers = tasks[number], {"Authorization": f"Bearer {tokens[number]}"}
            fields = ({"agent": f"task{number}"} if task.world else {}) | ({"model": model} if model else {})
            with httpx.Client(base_url=url, headers=headers, timeout=_SILENCE_S, trust_env=False) as http:
                outcome = converse(http, task, fields)
            calls = [json.loads(line) for line in records[number].read_text().splitlines()]
            if calls and (world := task.new_world(today)):
                outcome.world_calls = [call["name"] for call in calls]
                outcome.changes = changed(world.state, calls[-1]["state"])
            result = score(task, outcome)
            with reporting:
                # A task that an interruption broke off is no miss.
                if not stopped.is_set():
                    on_result(result)
            return result

        with running_gateway(folder, environment, source) as url:
            try:
                futures = {}
                order = sorted(range(len(tasks)), key=lambda number: tasks[number].world or "")
                for _, (first, *rest) in itertools.groupby(order, key=lambda number: tasks[number].world):
                    # The first task of a world leaves the start of the prompt cached for the others.
                    futures[first] = pool.submit(run, first, url)
                    wait([futures[first]])
                    futures |= {number: pool.submit(run, number, url) for number in rest}
                return [futures[number].result() for number in range(len(tasks))]
            finally:
                stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
