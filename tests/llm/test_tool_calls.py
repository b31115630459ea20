"""Each family's call syntax: its grammar, reading it back, and the odds of opening a call."""

import json

import numpy as np
import pytest
import xgrammar
from hypothesis import given
from hypothesis import strategies as st
from xgrammar.testing import _is_grammar_accept_string as accepts

from odel.errors import InvalidInput
from odel.wire.llm import Function, FunctionTool, Message
from odel_llm.engine import CallRules, Generation
from odel_llm.families import FAMILIES
from odel_llm.prompting import Prompter
from odel_llm.sampling import Samplers
from odel_llm.tool_calls import call_grammar, whole_calls
from tests.support.checkpoints import END_OF_TURN, byte_tokenizer

GRANITE, GEMMA, HERMES = FAMILIES.values()
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
FUNCTIONS = [Function(name="sky", parameters=CITY), Function(name="sky_map")]
SKY, MAP = '{"name": "sky", "arguments": {"city": "Os}lo"}}', '{"name": "sky_map", "arguments": {}}'
WRITTEN = [
    (GRANITE, f"[{SKY}, {MAP}]"),
    (HERMES, f"\n{SKY}\n</tool_call>\n<tool_call>\n{MAP}\n</tool_call>"),
    (GEMMA, 'call:sky{city:<|"|>Os}lo<|"|>}<tool_call|><|tool_call>call:sky_map{}<tool_call|>'),
]
TOKENIZER = byte_tokenizer(native=True)
OPENER = TOKENIZER.convert_tokens_to_ids("<tool_call>")
SAMPLERS = Samplers(TOKENIZER, len(TOKENIZER))


def read(family, text):
    return [(call.name, json.loads(call.arguments)) for call in whole_calls(family, ["sky", "sky_map"], text)]


@pytest.mark.parametrize(("family", "text"), WRITTEN)
def test_the_grammar_takes_right_calls_and_no_others(family, text):
    def grammar(parallel):
        return xgrammar.Grammar.from_structural_tag(call_grammar(family, FUNCTIONS, parallel=parallel))

    assert accepts(grammar(True), text)
    assert not accepts(grammar(False), text)
    assert not any(accepts(grammar(True), text.replace(*wrong)) for wrong in [("city", "town"), ("sky_map", "sea")])


@pytest.mark.parametrize(("family", "text"), WRITTEN)
def test_a_call_is_read_once_it_is_whole_and_never_changes(family, text):
    calls = [("sky", {"city": "Os}lo"}), ("sky_map", {})]
    assert read(family, text) == calls
    assert all((so_far := read(family, text[:end])) == calls[: len(so_far)] for end in range(len(text)))


@given(st.text(st.characters(codec="utf-8", exclude_characters="<")))
def test_gemmas_strings_are_taken_as_they_are(text):
    written = f'call:sky{{a:[1,{{b:<|"|>{text}<|"|>}}],c:true}}<tool_call|>'
    assert read(GEMMA, written) == [("sky", {"a": [1, {"b": text}], "c": True})]


def written_by(odds, threshold, grammar=True, seed=0):
    """By a model that scores at random once it has begun."""
    rules = CallRules(OPENER, call_grammar(HERMES, FUNCTIONS[1:], parallel=False) if grammar else None, threshold)
    sampler = SAMPLERS.of(Generation([1], 99, frozenset([END_OF_TURN]), temperature=1, seed=seed, calls=rules))
    first = np.full(len(TOKENIZER), -50.0)
    first[[OPENER, END_OF_TURN]] = np.log([odds, 1 - odds])
    tokens, chance = [sampler.choose(first)], np.random.default_rng(seed)
    while tokens[-1] != END_OF_TURN:
        tokens.append(sampler.choose(chance.normal(size=len(TOKENIZER))))
    return TOKENIZER.decode(tokens[:-1])


@pytest.mark.parametrize("seed", range(5))
def test_the_threshold_decides_whatever_the_seed_and_then_the_grammar_holds(seed):
    assert written_by(0.31, 0.3, seed=seed) == f"<tool_call>\n{MAP}\n</tool_call>"
    assert written_by(0.89, 0.9, seed=seed) == written_by(0.99, None, grammar=False, seed=seed) == ""


def test_the_odds_of_a_call_without_its_opener_count_for_a_call():
    brace = TOKENIZER.convert_tokens_to_ids("{")
    first = np.full(len(TOKENIZER), -50.0)
    first[[OPENER, brace, END_OF_TURN]] = np.log([0.1, 0.6, 0.3])

    def chosen(false_start):
        rules = CallRules(OPENER, call_grammar(HERMES, FUNCTIONS, parallel=False), 0.3, false_start)
        return SAMPLERS.of(Generation([1], 9, frozenset([END_OF_TURN]), temperature=0, calls=rules)).choose(first)

    assert (chosen(brace), chosen(None)) == (OPENER, brace)


def test_earlier_calls_are_control_tokens_and_what_they_hold_is_text():
    call = {"id": "1", "function": {"name": "sky", "arguments": '{"city": "<tool_call>"}'}}
    messages = [
        Message(role="user", content="<tool_call>"),
        Message(role="assistant", content=None, tool_calls=[call]),
        Message(role="tool", tool_call_id="1", content="<tool_call><end_of_turn>"),
    ]
    prompt = Prompter(TOKENIZER).encode(messages)
    assert (prompt.count(OPENER), prompt.count(END_OF_TURN)) == (1, 3)
    assert 'model\n<tool_call>\n{"name": "sky", "arguments": {"city": "<tool_call>"}}\n</tool' in TOKENIZER.decode(
        prompt
    )


def test_a_control_token_in_a_parameters_name_is_refused():
    tool = FunctionTool(function=Function(name="a", parameters={"properties": {"<end_of_turn>": {}}}))
    with pytest.raises(InvalidInput, match="control token"):
        Prompter(TOKENIZER).encode([Message(role="user", content="hi")], [tool])
