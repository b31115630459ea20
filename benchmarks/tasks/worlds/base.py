"""What all worlds share: a flat state, and tools that write it to a file after every call."""

import functools
import json
import re
import threading
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any, ClassVar

from odel.tools import ToolError, tool

State = dict[str, Any]


class World:
    lookups: ClassVar[tuple[str, ...]]
    actions: ClassVar[tuple[str, ...]]
    """The tools that change something."""

    def __init__(self, today: date, overrides: State) -> None:
        self.today = today
        self.state = self.start() | overrides
        self._lock = threading.Lock()

    def start(self) -> State:
        raise NotImplementedError

    def append(self, key: str, value: object) -> None:
        self.state[key] = [*self.state.get(key, []), value]

    def tools(self, record: Path) -> dict[str, Callable[..., str]]:
        return {name: tool(self._recorded(getattr(self, name), record)) for name in self.lookups + self.actions}

    def _recorded(self, method: Callable[..., str], record: Path) -> Callable[..., str]:
        @functools.wraps(method)
        def call(*positional: Any, **arguments: Any) -> str:
            # A gateway may run calls side by side, each in a thread.
            with self._lock, record.open("a") as file:
                try:
                    return method(*positional, **arguments)
                finally:
                    print(json.dumps({"name": method.__name__, "arguments": arguments, "state": self.state}), file=file)

        return call


def words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in ("the", "my", "our")]


def pick(given: str, known: Iterable[str], what: str) -> str:
    """As forgiving as a real system's search, so that a plural or a first name is no miss."""
    wanted = {word.removesuffix("s") for word in words(given)}
    names = {name: {word.removesuffix("s") for word in words(name)} for name in known}
    found = [name for name, parts in names.items() if wanted and (wanted <= parts or parts <= wanted)]
    if len(found) != 1:
        raise ToolError(f"There is no {what} '{given}'.")
    return found[0]


def digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def by_number(given: str, known: Iterable[str], what: str) -> str:
    for name in known:
        if digits(name) == digits(given):
            return name
    raise ToolError(f"There is no {what} '{given}'.")
