"""Tools' parameter schemas, as people write them and as the model is shown them."""

import json
from collections.abc import Iterator
from typing import Any

import jsonschema

from odel.errors import first_line
from odel.wire.schema_drafts import in_current_draft, pointed_at
from odel_gateway.core.driver import Schema
from odel_gateway.text.shortening import one_line

_TYPE_NAMES = {
    "int": "integer",
    "float": "number",
    "str": "string",
    "bool": "boolean",
    "dict": "object",
    "list": "array",
    "tuple": "array",
}
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_NESTED_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_DESCRIPTION_CHARACTERS = 240
# References can make a short schema describe millions of fields.
_MOST_TYPES = 2000


def parameters_schema(written: Schema) -> Schema:
    """Valid JSON Schema for an object. Raises `ValueError` with what is wrong."""
    written = in_current_draft(written)
    # Zod and others name the whole schema, and refer to it from the top.
    if isinstance(whole := pointed_at(written.get("$ref"), written), dict):
        written = whole | {key: value for key, value in written.items() if key != "$ref"}
    schema: Schema = _standard({"type": "object", "properties": {}, **written})
    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"{'.'.join(map(str, error.absolute_path))}: {first_line(error)}") from None
    if schema["type"] != "object":
        raise ValueError("the parameters' type must be object")
    if unknown := [name for name in schema.get("required", []) if name not in schema["properties"]]:
        raise ValueError(f"'{unknown[0]}' is required but is not among the properties")
    if pointer := next((ref for ref in _references(schema) if not ref.startswith("#")), None):
        raise ValueError(f"{pointer} is not within the schema")
    return schema


def describe_parameters(schema: Schema) -> str:
    """A line each, in a third of the tokens that the schema itself would take."""
    lines, budget = [], iter(range(_MOST_TYPES))
    for name, part in schema["properties"].items():
        part = part if isinstance(part, dict) else {}
        need = "" if name in schema.get("required", []) else ", optional"
        description = one_line(part.get("description", ""), _DESCRIPTION_CHARACTERS)
        lines.append(f"{name} ({_type_of(part, schema, budget)}{need}): {description}".rstrip(": "))
    return "\n".join(lines)


def _type_of(part: Any, root: Schema, budget: Iterator[int], depth: int = 0) -> str:
    if not isinstance(part, dict) or depth > 4 or next(budget, None) is None:
        return "any"

    def inner(part: Any) -> str:
        return _type_of(part, root, budget, depth + 1)

    if "$ref" in part:
        return inner(pointed_at(part["$ref"], root))
    if "enum" in part:
        return " or ".join(json.dumps(value, ensure_ascii=False) for value in part["enum"])
    if options := part.get("anyOf") or part.get("oneOf"):
        return " or ".join(map(inner, options))
    if "prefixItems" in part:
        return f"[{', '.join(map(inner, part['prefixItems']))}]"
    if "items" in part:
        return f"list of {inner(part['items'])}"
    if fields := part.get("properties"):
        return "{" + ", ".join(f"{name}: {inner(field)}" for name, field in fields.items()) + "}"
    kind = part.get("type", "any")
    return kind if isinstance(kind, str) else " or ".join(kind)


def _standard(node: Any) -> Any:
    """With JSON Schema's type names, and closed to unknown keys, which a model would otherwise invent."""
    if isinstance(node, list):
        return [_standard(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: _standard(value) if key in _NESTED_SCHEMAS else value for key, value in node.items()}
    for key in _NAMED_SCHEMAS:
        if isinstance(schema.get(key), dict):
            schema[key] = {name: _standard(part) for name, part in schema[key].items()}
    match schema.get("type"):
        case "any":
            del schema["type"]
        case str(name):
            schema["type"] = _TYPE_NAMES.get(name, name)
        case list(names):
            schema["type"] = [_TYPE_NAMES.get(str(name), name) for name in names]
    if schema.get("type") == "object":
        schema.setdefault("additionalProperties", "properties" not in schema)
    return schema


def _references(node: Any) -> list[str]:
    if isinstance(node, dict):
        own = [node["$ref"]] if isinstance(node.get("$ref"), str) else []
        return own + _references(list(node.values()))
    return [ref for item in node for ref in _references(item)] if isinstance(node, list) else []
