"""A row of a set, and what came of running it."""

import json
import re
from datetime import date, timedelta
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from benchmarks.tasks.worlds import WORLDS
from benchmarks.tasks.worlds.base import State, World

Step = tuple[str, dict[str, Any]]


class Message(BaseModel):
    text: str
    new_conversation: bool = False


class Task(BaseModel):
    """In any text, `<date+3>` and `<weekday+3>` stand for the day three days from today."""

    model_config = ConfigDict(extra="forbid")

    id: str
    set: str = ""
    kind: str
    rule: Literal["task", "restraint", "chat"] = "task"
    """Under `restraint` no tool that changes anything may be called. Under `chat` the last message runs no tool."""
    world: str | None = None
    state: State = {}
    """How the world's start differs from the usual one."""
    documents: dict[str, str] = {}
    messages: list[Message]
    changes: State = {}
    """All that differs at the end. Free text is given as `{"has": [alternatives, ...]}`, and a list has no order."""
    answer: list[list[str]] = []
    """The last reply holds one of each list. A date as YYYY-MM-DD may be written in any usual way."""
    never_says: list[str] = []
    asks: bool = False
    """Whether the last reply must be a question back."""
    required: list[Step] = []
    forbidden: list[str] = []
    keeps_calls: bool = False
    """Whether the stored conversation must show the calls."""
    reference: list[Step] = []
    """The calls to the world's tools in one right solution."""

    @classmethod
    def of(cls, row: dict[str, Any], today: date) -> Self:
        def day(match: re.Match[str]) -> str:
            return f"{today + timedelta(int(match[2])):{'%A' if match[1] == 'weekday' else '%Y-%m-%d'}}"

        row = json.loads(re.sub(r"<(date|weekday)([+-]\d+)>", day, json.dumps(row)))
        messages = [{"text": message} if isinstance(message, str) else message for message in row["messages"]]
        return cls.model_validate(row | {"messages": messages})

    def new_world(self, today: date) -> World | None:
        return WORLDS[self.world](today, self.state) if self.world else None


class Call(BaseModel):
    name: str
    arguments: dict[str, Any]
    ok: bool | None = None
    content: str = ""


class Turn(BaseModel):
    message: str
    reply: str = ""
    calls: list[Call] = []
    notices: list[dict[str, Any]] = []
    error: str | None = None


class Outcome(BaseModel):
    turns: list[Turn]
    changes: State = {}
    world_calls: list[str] = []
    """The tools that ran, by the world's own record, which holds even if the gateway reports none."""
    kept_calls: list[str] = []
    seconds: float = 0


class Result(BaseModel):
    id: str
    set: str
    kind: str
    passed: bool
    problems: list[str]
    silent_drop: bool
    asked_back: bool
    outcome: Outcome
