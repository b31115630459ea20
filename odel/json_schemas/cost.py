"""Refusing a schema by its shape, before anything compiles it."""

from collections.abc import Iterator
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from odel.errors import InvalidInput
from odel.json_schemas.patterns import pattern_fault

MOST_PARTS = 20_000
# A grammar has a rule for each pair of optional properties, and that again for each count that it must keep.
_MOST_PROPERTIES = 500
_MOST_COUNTED_PROPERTIES = 100
_NAMED = ("properties", "patternProperties", "dependentSchemas", "dependencies")
_DEFINITIONS = ("$defs", "definitions")
_DATA = ("const", "enum", "default", "examples")


def too_costly(reason: str, param: str) -> InvalidInput:
    return InvalidInput(f"The schema costs too much to use: {reason}. Simplify it.", code="bad_schema", param=param)


def require_affordable(schema: Any, param: str) -> int:
    """Returns how many parts it has with each `$ref` written out. One that leads round in a circle counts once."""
    sizes: dict[int, int] = {}

    def size_of(node: dict[str, Any], resolver: Any) -> int:
        if id(node) not in sizes:
            sizes[id(node)] = 1
            if fault := _fault_of(node):
                raise too_costly(fault, param)
            if isinstance(node.get("$id"), str):
                resolver = resolver.in_subresource(DRAFT202012.create_resource(node))
            size = 1 + sum(size_of(part, resolver) for part in _parts_of(node))
            size += sum(size_of(*target) for target in _targets_of(node, resolver))
            if size > MOST_PARTS:
                raise too_costly(f"with its $refs written out, it has over {MOST_PARTS:,} parts", param)
            sizes[id(node)] = size
        return sizes[id(node)]

    if not isinstance(schema, dict):
        return 1
    try:
        return size_of(schema, Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema)))
    except RecursionError:
        raise too_costly("its $refs lead through too many others", param) from None
    except (AttributeError, TypeError, ValueError):
        # `referencing` trips over what is no schema at all.
        raise InvalidInput("The schema has a malformed $id or $ref.", code="bad_schema", param=param) from None


def _parts_of(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A definition costs only where it is referred to."""
    for keyword, value in node.items():
        if keyword not in (*_DATA, *_DEFINITIONS):
            parts = list(value.values()) if keyword in _NAMED and isinstance(value, dict) else value
            yield from (part for part in (parts if isinstance(parts, list) else [parts]) if isinstance(part, dict))


def _targets_of(node: dict[str, Any], resolver: Any) -> Iterator[tuple[dict[str, Any], Any]]:
    for keyword in ("$ref", "$dynamicRef"):
        try:
            target = resolver.lookup(node[keyword]) if isinstance(node.get(keyword), str) else None
        except Unresolvable:
            continue
        if target and isinstance(target.contents, dict):
            yield target.contents, target.resolver


def _fault_of(node: dict[str, Any]) -> str | None:
    properties, keyed = (value if isinstance(value := node.get(name), dict) else {} for name in _NAMED[:2])
    most = _MOST_COUNTED_PROPERTIES if node.keys() & {"minProperties", "maxProperties"} else _MOST_PROPERTIES
    if len(properties) > most:
        return f"an object has over {most} properties"
    for pattern in [node.get("pattern"), *keyed]:
        if isinstance(pattern, str) and (fault := pattern_fault(pattern)):
            return f"the pattern {pattern[:60]} {fault}"
    return None
