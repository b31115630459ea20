import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel.errors import TooLarge
from odel.serving.limits import DEEPEST_JSON, MOST_JSON_VALUES, JsonGauge

TEXTS = st.lists(st.text('"\\[]{},é', max_size=8), max_size=4)


def measure(body, piece_size):
    gauge = JsonGauge()
    for start in range(0, len(body), piece_size):
        gauge.feed(body[start : start + piece_size])


@given(TEXTS, st.integers(1, 9))
def test_depth_is_exact_whatever_the_strings_hold_and_however_the_body_is_cut(texts, piece_size):
    def nested(depth):
        return json.dumps([*texts, json.loads("[" * (depth - 1) + "]" * (depth - 1))]).encode()

    measure(nested(DEEPEST_JSON), piece_size)
    with pytest.raises(TooLarge, match="nested"):
        measure(nested(DEEPEST_JSON + 1), piece_size)


def test_values_are_counted_but_not_in_text_or_in_a_form():
    measure(json.dumps({"message": "[," * MOST_JSON_VALUES}).encode(), 65536)
    measure(b"message=" + b"[," * MOST_JSON_VALUES, 65536)
    with pytest.raises(TooLarge, match="commas"):
        measure(b"\xef\xbb\xbf " + json.dumps([0] * MOST_JSON_VALUES).encode(), 65536)
