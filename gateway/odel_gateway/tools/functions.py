"""Python functions as tools."""

import inspect
import logging
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import anyio
import anyio.to_thread
import docstring_parser
import pydantic
import pydantic_core

from odel.errors import first_line
from odel.tools import ToolError, ToolOptions
from odel_gateway.core.calls import Arguments
from odel_gateway.core.driver import Schema
from odel_gateway.tools.operators import Handling, operators_tool
from odel_gateway.tools.schemas import parameters_schema
from odel_gateway.tools.tool import Tool, ToolFailed

logger = logging.getLogger(__name__)


def tools_in(module: ModuleType) -> list[Tool]:
    """Raises `ValueError`, with the remedy, for a function that cannot be a tool."""
    marked = [value for value in vars(module).values() if isinstance(getattr(value, "odel_tool", None), ToolOptions)]
    return [_as_tool(function, function.odel_tool) for function in dict.fromkeys(marked)]


def _as_tool(function: Callable[..., Any], options: ToolOptions) -> Tool:
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    # OpenAI's `tools` entries wrap the description in {"type": "function", "function": ...}.
    given = options.schema.get("function", options.schema) if options.schema else {}
    name, description = given.get("name", function.__name__), given.get("description", docstring.description)
    try:
        if not description:
            raise ValueError("it has no description. Give it a docstring that says what it does")
        if "parameters" in given:
            parameters, checked = parameters_schema(given["parameters"]), function
            inspect.signature(function).bind(**parameters["properties"])
            inspect.signature(function).bind(**dict.fromkeys(parameters.get("required", [])))
        else:
            parameters, checked = _from_signature(function, docstring), pydantic.validate_call(function)
    except TypeError as error:
        raise ValueError(f"{name}: {first_line(error)}. Make its parameters plain data that match its schema") from None
    except (NameError, ValueError) as error:
        raise ValueError(f"{name}: {first_line(error)}") from None
    handling = Handling(options.direct, options.timeout_s, options.max_characters, options.confirm, options.read_only)
    return operators_tool(name, description, parameters, partial(_call, name, checked), handling)


def _from_signature(function: Any, docstring: docstring_parser.Docstring) -> Schema:
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise ValueError(f"'{parameter.name}' cannot be passed by name. Make it an ordinary parameter")
        if parameter.annotation is parameter.empty:
            raise ValueError(f"'{parameter.name}' has no type. Annotate it, or pass @tool(schema=...)")
    schema = pydantic.TypeAdapter(function).json_schema()
    for documented in docstring.params:
        if documented.arg_name in schema["properties"] and documented.description:
            schema["properties"][documented.arg_name].setdefault("description", documented.description)
    return parameters_schema(schema)


async def _call(name: str, function: Callable[..., Any], arguments: Arguments) -> str:
    try:
        # A thread cannot be stopped, so one that overruns is left behind, and must not hold a slot that others need.
        result = await anyio.to_thread.run_sync(
            partial(function, **arguments), abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
        if inspect.isawaitable(result):
            result = await result
        if result is None or isinstance(result, str):
            return result or ""
        return pydantic_core.to_json(result, fallback=str).decode()
    except ToolError as error:
        raise ToolFailed(str(error)) from error
    except (Exception, SystemExit) as error:
        logger.exception("The %s tool failed", name)
        raise ToolFailed(f"{type(error).__name__}: {first_line(error)}.") from error
