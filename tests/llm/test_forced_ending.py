"""A reply under a grammar ends without a pass of the model, once nothing is left to choose."""

import json
import random

import numpy as np
import pytest

from odel_llm.batching.batcher import Batcher
from odel_llm.batching.request import Request
from odel_llm.engine import Generation
from odel_llm.ov.blocks import BlockTree
from odel_llm.sampling import Samplers
from tests.support.checkpoints import END_OF_TURN, byte_tokenizer

TOKENIZER = byte_tokenizer()
SAMPLERS = Samplers(TOKENIZER, len(TOKENIZER))
PHRASE = {"type": "string", "maxLength": 3}
SCHEMAS = [
    {"enum": ["personal", "perhaps", "general"]},
    {"enum": ["é€ and on", "é₭ and on", "猫が座った"]},
    {"enum": [1, 12, 123]},
    {"type": "integer"},
    {"type": "array", "items": {"enum": ["a", "bcd"]}, "maxItems": 3},
    {"type": "object", "properties": {"a": PHRASE, "b": {"const": "fixed"}}, "required": ["a", "b"]},
]


def scores_after(text):
    return np.random.default_rng(text).normal(size=len(TOKENIZER))


class RandomNetwork:
    """It checks no guesses, so each pass writes one token."""

    tokens_as_large_as_weights, cheap_tokens, token_cost = 15_000, 1, 1

    def __init__(self):
        self.passes, self.cache = 0, BlockTree(8, lambda *_: None)

    def restore(self, tokens):
        pass

    def read(self, readings):
        [reading] = readings
        self.passes += 1
        self.cache.extend(reading.context, reading.tokens)
        return [[scores_after([token for block in reading.context.blocks for token in block.tokens])]]


def served(generation):
    batcher = Batcher(network := RandomNetwork(), None)
    batcher.add(request := Request(generation, SAMPLERS.of(generation)))
    while batcher.busy:
        batcher.step()
    return list(iter(request.outbox.get, None)), network.passes


def asking(schema, seed=0, max_tokens=60):
    return Generation([seed], max_tokens, frozenset([END_OF_TURN]), schema=json.dumps(schema))


def test_a_label_takes_passes_only_until_it_differs_from_the_others():
    reply, passes = served(asking({"enum": ["personal", "general"]}))
    assert TOKENIZER.decode(reply[:-1]) in ('"personal"', '"general"')
    assert (reply[-1], passes) == (END_OF_TURN, 2)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_it_changes_no_reply(schema):
    for seed in range(20):
        generation = asking(schema, seed, random.Random(seed).choice([3, 10, 11, 60]))
        sampler, expected = SAMPLERS.of(generation), []
        while len(expected) < generation.max_tokens and END_OF_TURN not in expected:
            expected.append(sampler.choose(scores_after([seed, *expected])))
        assert served(generation)[0] == expected
