"""Tools' schemas of older drafts mean what they meant there."""

import jsonschema
import pytest

from odel.wire.llm import NamedSchema
from odel_gateway.tools.schemas import describe_parameters, parameters_schema

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
VALUES = [0, 1, "a", [], [1], [1, "a"], ["a", 1], [1, "a", 2], [1, "a", "b"], {"x": 1}, {"x": 1, "y": 1}, {"y": "a"}]
DRAFT_4, DRAFT_7 = jsonschema.Draft4Validator, jsonschema.Draft7Validator


@pytest.mark.parametrize(
    ("draft", "part"),
    [
        (DRAFT_7, {"type": "array", "items": [NUMBER, TEXT]}),
        (DRAFT_7, {"type": "array", "items": [NUMBER, TEXT], "additionalItems": False}),
        (DRAFT_7, {"items": [NUMBER, TEXT], "additionalItems": {"$ref": "#/properties/value/items/0"}}),
        (DRAFT_7, {"anyOf": [{"$ref": "#/definitions/pair"}, TEXT]}),
        (DRAFT_7, {"dependencies": {"x": ["y"], "y": {"required": ["x"]}}}),
        (DRAFT_7, {"$id": "#/properties/value", "type": "number"}),
        (DRAFT_4, {"minimum": 0, "exclusiveMinimum": True, "maximum": 1, "exclusiveMaximum": False}),
    ],
)
def test_the_same_values_fit(draft, part):
    written = {
        "$schema": draft.META_SCHEMA["$schema"],
        "properties": {"value": part},
        "definitions": {"pair": {"type": "array", "items": [NUMBER, TEXT]}},
    }
    expected = [draft(written).is_valid({"value": value}) for value in VALUES]
    assert set(expected) == {True, False}
    for schema in (parameters_schema(written), NamedSchema(schema=written).schema_):
        jsonschema.Draft202012Validator.check_schema(schema)
        assert [jsonschema.Draft202012Validator(schema).is_valid({"value": value}) for value in VALUES] == expected


def test_a_schema_that_is_named_at_the_top_is_described():
    trip = {"type": "object", "properties": {"items": {"items": [NUMBER, TEXT]}, "to": {"$ref": "#/definitions/Port"}}}
    schema = parameters_schema({"$ref": "#/definitions/Trip", "definitions": {"Trip": trip, "Port": TEXT}})
    assert describe_parameters(schema) == "items ([number, string], optional)\nto (string, optional)"


def test_references_do_not_multiply_a_description():
    schema = parameters_schema({"properties": {f"p{number}": {"$ref": "#"} for number in range(200)}})
    assert len(describe_parameters(schema)) < 50_000
