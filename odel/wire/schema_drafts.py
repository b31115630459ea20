"""JSON Schemas of drafts 4 to 7, as Zod and many MCP servers write them, in the terms of draft 2020-12.

It goes by each keyword's form and not by `$schema`, which is often missing. No such form is valid in the current draft.
"""

from typing import Any
from urllib.parse import unquote

_NAMED = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_NESTED = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)


def in_current_draft(schema: dict[str, Any]) -> dict[str, Any]:
    upgraded: dict[str, Any] = _upgraded(schema, schema)
    return upgraded


def pointed_at(reference: Any, root: dict[str, Any]) -> Any:
    """None unless it is a pointer that leads somewhere within `root`."""
    if not isinstance(reference, str) or reference.split("/")[0] != "#":
        return None
    node: Any = root
    for step in reference.split("/")[1:]:
        node = _child(node, step)
    return node


def _upgraded(node: Any, root: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_upgraded(item, root) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: value for key, value in node.items() if key != "$schema"}
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        schema |= {"items": schema.pop("additionalItems")} if "additionalItems" in schema else {}
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        for name, need in schema.pop("dependencies").items():
            key = "dependentRequired" if isinstance(need, list) else "dependentSchemas"
            schema[key] = {**(schema[key] if isinstance(schema.get(key), dict) else {}), name: need}
    if isinstance(schema.get("$id"), str) and schema["$id"].startswith("#"):
        # Generators put each part's own pointer here, which names nothing new.
        anchor = schema.pop("$id")[1:]
        schema |= {"$anchor": anchor} if anchor[:1].isalpha() else {}
    if pointed_at(schema.get("$ref"), root) is not None:
        schema["$ref"] = _moved(schema["$ref"], root)
    for key in schema.keys() & _NAMED:
        if isinstance(schema[key], dict):
            schema[key] = {name: _upgraded(part, root) for name, part in schema[key].items()}
    return schema | {key: _upgraded(schema[key], root) for key in schema.keys() & _NESTED}


def _moved(pointer: str, root: dict[str, Any]) -> str:
    """A pointer into a tuple follows it to its new keywords."""
    node: Any = root
    steps = ["#"]
    for step in pointer.split("/")[1:]:
        is_tuple = isinstance(node, dict) and isinstance(node.get("items"), list)
        steps.append({"items": "prefixItems", "additionalItems": "items"}.get(step, step) if is_tuple else step)
        node = _child(node, step)
    return "/".join(steps)


def _child(node: Any, step: str) -> Any:
    if isinstance(node, list):
        return node[int(step)] if step.isdecimal() and int(step) < len(node) else None
    return node.get(unquote(step).replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
