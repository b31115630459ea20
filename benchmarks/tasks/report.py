"""Results as text."""

import json
import statistics

from benchmarks.evaluation.rows import share
from benchmarks.tasks.task import Result


def describe_miss(result: Result) -> str:
    lines = [f"MISS {result.id} ({result.kind}){', a silent drop' if result.silent_drop else ''}"]
    for turn in result.outcome.turns:
        lines.append(f"  user: {turn.message}")
        for call in turn.calls:
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            lines.append(f"  call: {call.name}({arguments}) {'gave' if call.ok else 'failed:'} {call.content[:300]!r}")
        lines += [f"  notice: {notice['code']}: {notice['message']}" for notice in turn.notices]
        lines.append(f"  reply: {turn.reply!r}")
    return "\n".join(lines + [f"  wrong: {problem}" for problem in result.problems])


def summarise(results: list[Result]) -> str:
    lines = []
    for name in dict.fromkeys(result.set for result in results):
        own = [result for result in results if result.set == name]
        drops = sum(result.silent_drop for result in own)
        failed = sum(any(turn.error for turn in result.outcome.turns) for result in own)
        median = statistics.median(result.outcome.seconds for result in own)
        lines.append(f"{name}: {_passed(own)}, {drops} silent drops, {failed} failed turns, median {median:.1f} s")
        for kind in sorted({result.kind for result in own}):
            alike = [result for result in own if result.kind == kind]
            asked = f", {sum(result.asked_back for result in alike)} got a question back" if kind == "missing" else ""
            lines.append(f"  {kind}: {_passed(alike)}{asked}")
    return "\n".join(lines)


def _passed(results: list[Result]) -> str:
    return share(sum(result.passed for result in results), len(results))
