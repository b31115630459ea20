"""Whether the decide step picks the right built-in tools, in the right order, with all five on offer."""

import statistics
import time

from benchmarks.evaluation.rows import Row, share
from odel_gateway.agent.decide import decide
from odel_gateway.core.history import Exchange, Picture, Trace
from odel_gateway.tools.built_in import BUILT_IN
from odel_gateway.upstream.llm import Llm


async def score(llm: Llm, rows: list[Row]) -> str:
    right = plain = false_calls = 0
    seconds = []
    for row in rows:
        expected = row["tools"] if "tools" in row else [row["tool"]] if row["tool"] else []
        history = [_exchange(past) for past in row.get("history", [])]
        attached = [row["attached"]] if row.get("attached") else []
        began = time.perf_counter()
        plan = await decide(llm, list(BUILT_IN.values()), row["message"], attached, history)
        seconds.append(time.perf_counter() - began)
        chosen = [tool.name for tool in plan.tools] if plan else None
        right += chosen == expected
        plain += not expected
        false_calls += not expected and bool(chosen)
        if chosen != expected:
            print(f"  miss: {row['message']!r} gave {chosen}, not {expected}")
    return (
        f"right {share(right, len(rows))}; false calls on plain messages {share(false_calls, plain)}; "
        f"median {statistics.median(seconds):.2f} s a decision"
    )


def _exchange(past: Row) -> Exchange:
    kind, words = past.get("picture"), past["message"]
    pictures = [Picture(file_id="file_0", description=words, drawn=kind == "drawn")] if kind else []
    return Exchange(words, words, past.get("reply", ""), trace=Trace(pictures=pictures))
