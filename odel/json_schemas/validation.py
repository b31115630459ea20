"""Checking a value against a schema within a time limit. Python's `re` has none, and stops every other thread."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import jsonschema
import referencing
import regex

_MOST_S = 0.5
_STANDARD = jsonschema.Draft202012Validator.VALIDATORS

Errors = Iterator[jsonschema.ValidationError]


def worst_error(schema: Any, value: Any) -> jsonschema.ValidationError | None:
    """Raises `TimeoutError`, or `Unresolvable` or `RecursionError` for a `$ref` that leads nowhere."""
    deadline = time.thread_time() + _MOST_S

    def time_left() -> float:
        if (left := deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    def matches(pattern: str, text: str) -> bool:
        return regex.search(pattern, text, timeout=time_left(), concurrent=True) is not None

    def pattern(_: Any, wanted: str, instance: Any, __: Any) -> Errors:
        if isinstance(instance, str) and not matches(wanted, instance):
            yield jsonschema.ValidationError(f"{instance!r} does not match {wanted!r}")

    def pattern_properties(validator: Any, parts: dict[str, Any], instance: Any, _: Any) -> Errors:
        for wanted, part in parts.items():
            for key in instance if isinstance(instance, dict) else ():
                if matches(wanted, key):
                    yield from validator.descend(instance[key], part, path=key, schema_path=wanted)

    def for_other_properties(keyword: str) -> Callable[..., Errors]:
        """The library's own, told by name which properties the patterns cover."""

        def check(validator: Any, rule: Any, instance: Any, part: dict[str, Any]) -> Errors:
            if isinstance(instance, dict) and (patterns := part.get("patternProperties")):
                covered = {key: True for key in instance if any(matches(wanted, key) for wanted in patterns)}
                part = part | {"properties": part.get("properties", {}) | covered, "patternProperties": {}}
            yield from _STANDARD[keyword](validator, rule, instance, part) or ()

        return check

    def timed(check: Callable[..., Any]) -> Callable[..., Errors]:
        def check_in_time(*arguments: Any) -> Errors:
            time_left()
            yield from check(*arguments) or ()

        return check_in_time

    checks = {**_STANDARD, "pattern": pattern, "patternProperties": pattern_properties}
    checks |= {keyword: for_other_properties(keyword) for keyword in ("additionalProperties", "unevaluatedProperties")}
    kind = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
        jsonschema.Draft202012Validator, {keyword: timed(check) for keyword, check in checks.items()}
    )
    # With its own empty registry, the validator never fetches a `$ref` that names a URL.
    validator = kind(_without_dialects(schema), registry=referencing.Registry())
    error: jsonschema.ValidationError | None = jsonschema.exceptions.best_match(validator.iter_errors(value))
    return error


def _without_dialects(node: Any) -> Any:
    """At a `$schema`, the library would change to its own validator, which has no limit."""
    if isinstance(node, dict):
        return {
            key: part if key in ("const", "enum") and not isinstance(part, dict) else _without_dialects(part)
            for key, part in node.items()
            if not (key == "$schema" and isinstance(part, str))
        }
    return [_without_dialects(item) for item in node] if isinstance(node, list) else node
