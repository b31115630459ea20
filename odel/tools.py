"""Making a Python function a tool. An agent's file names the module under `modules`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

__all__ = ["ToolError", "tool"]

Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_TIMEOUT_S = 30
DEFAULT_MAX_CHARACTERS = 2000


class ToolError(Exception):
    """Raise it with a message meant for the user. Any other exception is reported with its type, and logged."""


@dataclass(frozen=True)
class ToolOptions:
    schema: dict[str, Any] | None
    direct: bool
    timeout_s: float
    max_characters: int
    confirm: bool = False
    read_only: bool | None = None


@overload
def tool(function: Function, /) -> Function: ...


@overload
def tool(
    *,
    schema: dict[str, Any] | None = ...,
    direct: bool = ...,
    timeout_s: float = ...,
    max_characters: int = ...,
    confirm: bool = ...,
    read_only: bool | None = ...,
) -> Callable[[Function], Function]: ...


def tool(
    function: Function | None = None,
    /,
    *,
    schema: dict[str, Any] | None = None,
    direct: bool = False,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    max_characters: int = DEFAULT_MAX_CHARACTERS,
    confirm: bool = False,
    read_only: bool | None = None,
) -> Function | Callable[[Function], Function]:
    """Mark a function, sync or async, as a tool. It can still be called as before.

    Args:
        schema: An OpenAI-style function description, used in place of the signature and the docstring.
        direct: Whether the result goes straight to the user, and not back to the model.
        timeout_s: How long a call may take.
        max_characters: Where a result is cut.
        confirm: Whether each call waits for the user's approval.
        read_only: Whether it only looks things up. Left out, the model judges that from the description.
    """
    if function is not None and not callable(function):
        raise TypeError("Give a tool's description by keyword: @tool(schema=...)")

    def mark(function: Function) -> Function:
        function.__dict__["odel_tool"] = ToolOptions(schema, direct, timeout_s, max_characters, confirm, read_only)
        return function

    return mark(function) if function else mark
