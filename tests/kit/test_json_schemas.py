import jsonschema
import pydantic
import pytest

from odel.errors import InvalidInput
from odel.json_schemas.cost import require_affordable
from odel.json_schemas.validation import worst_error
from tests.support.schemas import COSTLY, doubling


class Tree(pydantic.BaseModel):
    name: str = pydantic.Field(pattern=r"^[a-z]+(-[a-z]+)*$")
    children: list["Tree"]


@pytest.mark.parametrize("schema", COSTLY.values(), ids=COSTLY)
def test_a_schema_that_blows_up_is_refused(schema):
    with pytest.raises(InvalidInput, match="costs too much"):
        require_affordable(schema, "tools")


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[\w.+-]+@([\w-]+\.)+\w{2,}$",
        r"^(\d{1,3}\.){3}\d{1,3}$",
        r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$",
        r"^\d+(\.\d+)?$",
        r"^(/[^/]+)+$",
        r"^.{0,5000}$",
    ],
)
def test_everyday_patterns_pass(pattern):
    assert require_affordable({"type": "string", "pattern": pattern}, "tools") == 1


def test_a_recursive_model_and_data_that_looks_like_a_schema_pass():
    assert require_affordable(Tree.model_json_schema(), "tools") < 10
    assert require_affordable({"properties": {"pattern": {"default": {"pattern": "(a+)+"}}}}, "tools") == 2


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"$schema": "https://json-schema.org/draft/2020-12/schema", "pattern": "^(a|a)*$"}, "a" * 60 + "!"),
        ({"patternProperties": {"^(a|a)*$": {}}, "additionalProperties": False}, {"a" * 60 + "!": 1}),
        (doubling(40), 1),
    ],
    ids=["pattern", "property name", "refs"],
)
def test_checking_a_value_gives_up_where_it_would_never_end(schema, value):
    with pytest.raises(TimeoutError):
        worst_error(schema, value)


@pytest.mark.parametrize("closed", ["additionalProperties", "unevaluatedProperties"])
@pytest.mark.parametrize("value", [{}, {"id": "7"}, {"id": "x"}, {"n_a": 1}, {"n_a": "1"}, {"other": 1}, [], "x"])
def test_verdicts_are_those_of_the_standard_validator(closed, value):
    schema = {
        "properties": {"id": {"pattern": r"^\d$"}},
        "patternProperties": {"^n_": {"type": "integer"}},
        closed: False,
    }
    assert (worst_error(schema, value) is None) == jsonschema.Draft202012Validator(schema).is_valid(value)
