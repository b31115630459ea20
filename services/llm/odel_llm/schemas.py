"""JSON Schemas are checked before an engine sees them, and the output after, since grammars skip some keywords."""

import json
import re
from functools import lru_cache

import jsonschema
import referencing.exceptions
import xgrammar

from odel.errors import InvalidInput, TooLarge, UpstreamFailed, first_line
from odel.json_schemas.cost import require_affordable, too_costly
from odel.json_schemas.validation import worst_error
from odel.wire.llm import LARGEST_SCHEMA, ResponseFormat


def bad_schema(reason: str) -> InvalidInput:
    return InvalidInput(f"The schema cannot be used: {reason}. Correct it.", code="bad_schema", param="response_format")


def requested_schema(response_format: ResponseFormat | None) -> str | None:
    if response_format is None or response_format.type == "text":
        return None
    if response_format.type == "json_object":
        return json.dumps({"type": "object", "additionalProperties": True})
    if response_format.json_schema is None:
        raise bad_schema("response_format.json_schema.schema is missing")
    schema = json.dumps(response_format.json_schema.schema_)
    if len(schema) > LARGEST_SCHEMA:
        raise TooLarge(f"The schema is over {LARGEST_SCHEMA:,} characters. Shorten it.", param="response_format")
    check_schema(schema)
    return schema


@lru_cache(maxsize=256)
def check_schema(schema: str) -> None:
    require_affordable(json.loads(schema), "response_format")
    try:
        jsonschema.Draft202012Validator.check_schema(json.loads(schema))
        xgrammar.Grammar.from_json_schema(schema)
    except (jsonschema.SchemaError, RuntimeError) as error:
        raise bad_schema(grammar_complaint(error)) from None


def check_output(schema: str, text: str) -> None:
    try:
        if broken_rule := worst_error(json.loads(schema), json.loads(text)):
            raise broken_rule
    except referencing.exceptions.Unresolvable as error:
        raise bad_schema(f"{error.ref} is not within it") from None
    except (TimeoutError, RecursionError):
        raise too_costly("checking the reply against its patterns and $refs does not end", "response_format") from None
    except (jsonschema.ValidationError, ValueError) as error:
        raise UpstreamFailed(
            f"The model's output breaks a rule that the grammar cannot enforce: {first_line(error)}. "
            "Simplify the schema, or state the rule in the prompt.",
            code="schema_violation",
        ) from None


def grammar_complaint(error: BaseException) -> str:
    """xgrammar puts a time and a C++ source line in front of its message."""
    return first_line(RuntimeError(re.sub(r"^.*?\.(cc|h):\d+: ", "", str(error))))
