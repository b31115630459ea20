"""Whether an outcome is what its task asked for."""

from collections import Counter

from benchmarks.tasks.matching import asks_back, fits, lacking, says
from benchmarks.tasks.task import Call, Outcome, Result, Step, Task
from benchmarks.tasks.worlds import WORLDS
from benchmarks.tasks.worlds.base import State

_BUILT_IN_ACTIONS = ("remember", "forget")


def changed(start: State, end: State) -> State:
    return {key: value for key, value in end.items() if start.get(key) != value}


def score(task: Task, outcome: Outcome) -> Result:
    problems = [f"the turn failed: {turn.error}" for turn in outcome.turns if turn.error]
    problems += _of_state(task, outcome) + _of_calls(task, outcome) + _of_reply(task, outcome.turns[-1].reply)
    return Result(
        id=task.id,
        set=task.set,
        kind=task.kind,
        passed=not problems,
        problems=problems,
        # A task that passes has shown that it needed no further step.
        silent_drop=bool(problems) and _dropped_silently(task, outcome),
        asked_back=asks_back(outcome.turns[-1].reply),
        outcome=outcome,
    )


def _of_state(task: Task, outcome: Outcome) -> list[str]:
    problems = [f"{key} became {value!r} unasked" for key, value in outcome.changes.items() if key not in task.changes]
    for key, expected in task.changes.items():
        if not fits(outcome.changes.get(key), expected):
            problems.append(f"{key} is {outcome.changes.get(key, 'unchanged')!r}, not {expected!r}")
    return problems


def _of_calls(task: Task, outcome: Outcome) -> list[str]:
    calls = [call for turn in outcome.turns for call in turn.calls]
    called = {call.name for call in calls} | set(outcome.world_calls)
    forbidden = set(task.forbidden)
    if task.rule == "restraint":
        forbidden |= {*_BUILT_IN_ACTIONS, *(WORLDS[task.world].actions if task.world else ())}
    problems = [f"called {name}" for name in sorted(called & forbidden)]
    if task.rule == "chat":
        problems += [f"ran {call.name} in plain chat" for call in outcome.turns[-1].calls]
    problems += [f"never called {step}" for step in task.required if not any(_is(call, step) for call in calls)]
    if task.keeps_calls and (not calls or outcome.kept_calls != [call.name for call in calls]):
        problems.append(f"the conversation keeps the calls {outcome.kept_calls}")
    return problems


def _is(call: Call, step: Step) -> bool:
    name, arguments = step
    return call.name == name and all(says(str(call.arguments.get(key)), str(arguments[key])) for key in arguments)


def _of_reply(task: Task, reply: str) -> list[str]:
    problems = [f"the reply has none of {alternatives}" for alternatives in lacking(reply, task.answer)]
    problems += [f"the reply says {phrase!r}" for phrase in task.never_says if says(reply, phrase)]
    if task.asks and not asks_back(reply):
        problems.append("the reply asks nothing")
    return problems


def _dropped_silently(task: Task, outcome: Outcome) -> bool:
    # The harness itself caps the reply, so that notice tells nothing of a step.
    told = any(turn.error or any(note["code"] != "reply_cut" for note in turn.notices) for turn in outcome.turns)
    never_run = Counter(name for name, _ in task.reference) - Counter(outcome.world_calls)
    return task.rule == "task" and bool(never_run) and not told
