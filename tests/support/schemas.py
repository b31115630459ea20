"""Short JSON Schemas that take very long to compile, or to check a value against."""


def doubling(levels):
    definitions = {f"d{level}": {"allOf": [{"$ref": f"#/$defs/d{level + 1}"}] * 2} for level in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": definitions | {f"d{levels}": {}}}


def of_pattern(pattern):
    return {"type": "object", "properties": {"code": {"type": "string", "pattern": pattern}}}


COSTLY = {
    "refs": doubling(40),
    "nested repeats": of_pattern("^(a+)+$"),
    "words": of_pattern(r"^(\w+\s?)*$"),
    "counted repeats": of_pattern("((a{100}){100}){100}"),
    "property names": {"patternProperties": {"^(a*)*$": {}}},
    "properties": {"properties": {f"p{number}": {} for number in range(600)}},
}
