"""Refusing the schema of a reply before the turn starts."""

import json
from typing import Any

import jsonschema

from odel.errors import InvalidInput, TooLarge, first_line
from odel.json_schemas.cost import require_affordable
from odel.wire.llm import LARGEST_SCHEMA


def require_usable(schema: dict[str, Any], param: str) -> None:
    if len(json.dumps(schema)) > LARGEST_SCHEMA:
        raise TooLarge(f"The schema is over {LARGEST_SCHEMA:,} characters. Shorten it.", param=param)
    require_affordable(schema, param)
    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        message = f"The schema cannot be used: {first_line(error)}. Correct it."
        raise InvalidInput(message, code="bad_schema", param=param) from None
