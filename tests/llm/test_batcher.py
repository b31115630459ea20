"""Batching and guessing, on a scripted network whose scores depend on all the text before."""

import random
from functools import partial

import numpy as np
import pytest

from odel.errors import Unavailable
from odel_llm.batching.batcher import Batcher
from odel_llm.batching.draft import Draft
from odel_llm.batching.request import Request
from odel_llm.batching.speculation import earlier_sequel
from odel_llm.engine import Generation
from odel_llm.ov.blocks import BlockTree
from odel_llm.sampling import Sampler

SIZE, STOP = 12, 11


def logits_after(text, error=0.0):
    usual = np.random.default_rng(text[-1]).normal(size=SIZE) * 3
    noise = np.random.default_rng(text).normal(size=(2, SIZE))
    return usual + noise[0] + error * noise[1] - 4 * (np.arange(SIZE) == STOP)


class ScriptedNetwork:
    tokens_as_large_as_weights = 15_000
    cheap_tokens, token_cost = 16, 0.05

    def __init__(self, blocks=64, error=0.0):
        self.passes, self._blocks, self._logits = [], blocks, partial(logits_after, error=error)
        self.forget()

    def forget(self):
        self.cache = BlockTree(self._blocks, lambda *_: None)

    def restore(self, tokens):
        pass

    def read(self, readings):
        self.passes.append([len(reading.tokens) for reading in readings])
        found = []
        for reading in readings:
            assert reading.tokens
            self.cache.extend(reading.context, reading.tokens)
            text = [token for block in reading.context.blocks for token in block.tokens]
            found.append([self._logits(text[: len(text) - back]) for back in reversed(range(reading.scored))])
        return found


def submitted(batcher, prompt, max_tokens=40, stops=(), **options):
    generation = Generation(prompt, max_tokens, frozenset(stops), **options)
    batcher.add(request := Request(generation, Sampler(generation, SIZE)))
    return request


def finish(batcher):
    while batcher.busy:
        batcher.step()


def received(request):
    return [request.outbox.get() for _ in range(request.outbox.qsize())]


def one_by_one(generation):
    sampler, reply = Sampler(generation, SIZE), []
    while len(reply) < generation.max_tokens and not generation.stop_tokens & set(reply):
        reply.append(sampler.choose(logits_after(generation.prompt + reply)))
    return [*reply, None]


@pytest.mark.parametrize("seed", range(12))
def test_batching_caching_and_guessing_change_no_reply(seed):
    chance = random.Random(seed)
    batcher = Batcher(ScriptedNetwork(blocks=24), Draft(ScriptedNetwork(24, error=1)) if seed % 3 else None)
    requests, start = [], chance.choices(range(SIZE), k=400)
    for _ in range(12):
        prompt = start[: chance.choice([1, 31, 32, 33, 64, 150, 400])] + chance.choices([1, 2], k=chance.randint(0, 3))
        options = {"temperature": chance.choice([0, 0.7]), "top_p": chance.choice([0.8, 1]), "seed": seed}
        options["repeat_penalty"] = chance.choice([1, 1.2])
        requests.append(submitted(batcher, prompt, chance.randint(1, 50), [STOP], **options))
        for _ in range(chance.randint(0, 8)):
            batcher.step()
        chance.choice(requests).abandoned |= chance.random() < 0.2
    finish(batcher)
    for request in requests:
        reply, expected = received(request), one_by_one(request.generation)
        assert reply[:-1] == expected[: len(reply[:-1])] if request.abandoned else reply == expected


@pytest.mark.parametrize("temperature", [0, 0.7])
def test_a_draft_that_agrees_saves_most_passes(temperature):
    batcher = Batcher(network := ScriptedNetwork(), Draft(ScriptedNetwork()))
    submitted(batcher, [1, 2, 3], 60, temperature=temperature)
    finish(batcher)
    assert len(network.passes) < 30


def test_nothing_is_guessed_where_checking_would_cost_more_than_it_gains():
    batcher = Batcher(network := ScriptedNetwork(), Draft(draft := ScriptedNetwork()))
    network.tokens_as_large_as_weights = 10
    submitted(batcher, [1, 2, 3] * 10, 20)
    finish(batcher)
    assert ({size for (size,) in network.passes[1:]}, draft.passes) == ({1}, [])


@pytest.mark.parametrize(("streams", "largest_pass"), [(1, 4), (2, 4), (3, 3), (6, 6)])
def test_guesses_fill_a_pass_only_as_far_as_the_processor_reads_cheaply(streams, largest_pass):
    batcher = Batcher(network := ScriptedNetwork(), Draft(ScriptedNetwork()))
    network.cheap_tokens = 4
    for first in range(streams):
        submitted(batcher, [first], 60)
    finish(batcher)
    assert max(map(sum, network.passes)) == largest_pass


def test_a_long_prompt_holds_up_neither_a_stream_nor_a_short_prompt():
    batcher = Batcher(network := ScriptedNetwork(), None)
    stream = submitted(batcher, [1], 200)
    batcher.step()
    long = submitted(batcher, [2] * 1000)
    batcher.step()
    short = submitted(batcher, [3] * 20)
    batcher.step()
    assert (stream.written >= 3, short.written >= 1, long.written) == (True, True, 0)
    assert max(map(sum, network.passes)) < 64


def test_a_steady_flow_of_short_prompts_does_not_starve_a_long_one():
    batcher = Batcher(ScriptedNetwork(blocks=512), None)
    long = submitted(batcher, [2] * 600, 1)
    for seed in range(60):
        submitted(batcher, random.Random(seed).choices(range(3, SIZE), k=100), 1)
        batcher.step()
    assert long.written == 1


def test_a_start_that_prompts_share_is_read_once():
    batcher = Batcher(network := ScriptedNetwork(), None)
    for last in range(4):
        submitted(batcher, [5] * 300 + [last], 1)
    finish(batcher)
    assert sum(map(sum, network.passes)) < 400


def test_an_oversized_request_and_a_failed_pass_harm_no_later_request():
    batcher = Batcher(ScriptedNetwork(blocks=2), None)
    oversized, running, waiting = submitted(batcher, [1] * 60), submitted(batcher, [2]), submitted(batcher, [2])
    batcher.step()
    batcher.give_up("no memory")
    finish(batcher)
    errors = [received(request)[-1] for request in (oversized, running)]
    assert all(isinstance(error, Unavailable) for error in errors)
    assert ("does not fit" in errors[0].message, "no memory" in errors[1].message) == (True, True)
    assert received(waiting) == one_by_one(waiting.generation)


def test_the_longest_repeat_gives_the_guess():
    assert earlier_sequel([1, 2, 0xD800, 7, 8, 0xD800, 9, 2, 0xD800], 2) == (2, [7, 8])
    assert earlier_sequel([1, 2, 3], 2) == (0, [])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"temperature": 1}, [0.5, 0.3, 0.2]),
        ({"temperature": 0.5}, [25 / 38, 9 / 38, 4 / 38]),
        ({"temperature": 1, "top_p": 0.7}, [5 / 8, 3 / 8, 0]),
        ({"temperature": 1, "repeat_penalty": 2}, [0.25 / 0.75, 0.3 / 0.75, 0.2 / 0.75]),
    ],
)
def test_samples_follow_the_models_probabilities(options, expected):
    samplers = (Sampler(Generation([0], 1, frozenset(), seed=seed, **options), 3) for seed in range(3000))
    counts = np.bincount([sampler.choose(np.log([0.5, 0.3, 0.2])) for sampler in samplers], minlength=3)
    assert counts / 3000 == pytest.approx(expected, abs=0.025)
