"""Tool calls in a family's own syntax: the grammar that holds a model to them, and reading what it wrote."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import xgrammar

from odel.errors import InvalidInput, TooLarge
from odel.wire.llm import LARGEST_SCHEMA, Function, FunctionCall
from odel_llm.families import Family
from odel_llm.schemas import check_schema

# A small model that starts to repeat itself would otherwise go on to the end of its context.
MOST_CALLS = 8
_GEMMA_QUOTE = '<|"|>'
_GEMMA_KEY = re.compile(r"(?<=[{,])\s*([^{}\[\],:]+?)\s*:")


def call_grammar(family: Family, functions: Sequence[Function], *, parallel: bool) -> str:
    """For all that follows the opener."""
    call = {"type": "or", "elements": [_one_call(family, function) for function in functions]}
    further = {"type": "repeat", "min": 0, "max": MOST_CALLS - 1, "content": _in_order(family.between, call)}
    whole = _in_order(family.before, call, *[further] * parallel, family.after)
    return json.dumps({"type": "structural_tag", "format": whole})


def _one_call(family: Family, function: Function) -> dict[str, Any]:
    schema = function.parameters or {"type": "object", "properties": {}, "additionalProperties": False}
    if len(written := json.dumps(schema)) > LARGEST_SCHEMA:
        raise TooLarge(f"{function.name} is over {LARGEST_SCHEMA:,} characters. Shorten it.", param="tools")
    try:
        check_schema(written)
    except InvalidInput as error:
        raise InvalidInput(f"{function.name}: {error.message}", code=error.code, param="tools") from None
    arguments: dict[str, Any] = {"type": "grammar", "grammar": _without_free_whitespace(written)}
    if family.arguments == "gemma":
        # Gemma's template sorts the keys, and the model writes them as it has seen them.
        ordered = schema | {"properties": dict(sorted(schema.get("properties", {}).items()))}
        arguments = {"type": "json_schema", "json_schema": ordered, "style": "gemma", "max_whitespace_cnt": 1}
    return _in_order(_head(family, function.name), arguments, family.tail)


@lru_cache(maxsize=256)
def _without_free_whitespace(schema: str) -> str:
    """With one way to write the keys and the punctuation, the engine can take them in a single pass."""
    return str(xgrammar.Grammar.from_json_schema(schema, any_whitespace=False))


def _in_order(*parts: str | dict[str, Any]) -> dict[str, Any]:
    elements = [{"type": "const_string", "value": part} if isinstance(part, str) else part for part in parts if part]
    return {"type": "sequence", "elements": elements}


def _head(family: Family, name: str) -> str:
    return family.head.replace("NAME", json.dumps(name, ensure_ascii=False)[1:-1])


def whole_calls(family: Family, names: Sequence[str], text: str) -> list[FunctionCall]:
    """The calls that are complete in `text`, which is what has followed the opener so far."""
    calls, rest = [], text.removeprefix(family.before)
    while name := next((name for name in names if rest.startswith(_head(family, name) + "{")), None):
        rest = rest.removeprefix(_head(family, name))
        try:
            arguments, end = _gemma_arguments(rest) if family.arguments == "gemma" else _json_arguments(rest)
        except ValueError:
            break
        calls.append(FunctionCall(name=name, arguments=json.dumps(arguments, ensure_ascii=False)))
        rest = rest[end:].removeprefix(family.tail + family.between)
    return calls


def _json_arguments(text: str) -> tuple[Any, int]:
    return json.JSONDecoder(strict=False).raw_decode(text)


def _gemma_arguments(text: str) -> tuple[Any, int]:
    """Gemma 4 leaves keys bare, and puts strings between two of a control token with nothing escaped."""
    converted, end, depth = "", 0, 0
    for place, piece in enumerate(text.split(_GEMMA_QUOTE)):
        if place % 2:
            converted += json.dumps(piece)
        else:
            for length, character in enumerate(piece, start=1):
                depth += (character == "{") - (character == "}")
                if not depth:
                    return json.loads(converted + _GEMMA_KEY.sub(r'"\1":', piece[:length])), end + length
            converted += _GEMMA_KEY.sub(r'"\1":', piece)
        end += len(piece) + len(_GEMMA_QUOTE)
    raise ValueError("The arguments are not complete.")
