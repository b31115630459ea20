"""A few whole tasks on the `cpu` profile's fallback model, the smallest that can do them."""

import json
import os
from pathlib import Path

import pytest

from benchmarks.tasks.running import run_tasks
from odel.services import SERVICES, env_prefix
from tests.support.servers import Command, free_ports

pytestmark = [pytest.mark.models, pytest.mark.timeout(3000)]

MODEL = "ibm-granite/granite-3.3-2b-instruct"
CASES = Path(__file__).parents[2] / "benchmarks" / "sets" / "cases.jsonl"
# One world, so that its tools are read once.
CHOSEN = ["where-two", "which-order", "can-i-cancel", "1042-shipped", "1042-not-shipped", "states-and-keeps"]


def test_the_model_calls_what_was_asked_for(tmp_path):
    rows = [row for row in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()) if row["id"] in CHOSEN]
    ports = {f"{env_prefix(name)}PORT": str(port) for name, port in zip(SERVICES, free_ports(6), strict=True)}
    with Command(tmp_path, "serve", "llm", ODEL_LLM_MODEL=MODEL, **ports) as llm:
        llm.wait_for("ready:", timeout=2000)
        # Other tests share the cores, and a service that is slow to answer is not down.
        results = run_tasks(rows, {**os.environ, **ports, "ODEL_HEALTH_TIMEOUT_S": "120"})
    misses = {result.id: result.problems for result in results if not result.passed}
    assert len(results) == len(CHOSEN)
    # Processors round differently, which can tip one close choice.
    assert len(misses) <= 1, misses
