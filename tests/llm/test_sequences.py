"""llama.cpp's sequences under the batcher, with a stand-in for its cells whose scores depend on all that they hold."""

import random

import pytest

from odel_llm.batching.batcher import Batcher
from odel_llm.llama.sequences import Sequences
from tests.llm.test_batcher import SIZE, STOP, finish, logits_after, one_by_one, received, submitted


class CellNetwork:
    tokens_as_large_as_weights = float("inf")
    cheap_tokens, token_cost = 4, 0.05

    def __init__(self, capacity, count):
        self.cache, self.cells, self.tokens_read = Sequences(capacity, count, self), {}, 0

    def share(self, source, target, length):
        assert not self.cells.get(target)
        self.cells[target] = self.cells[source][:length]

    def remove(self, sequence, start):
        del self.cells[sequence][start:]

    def restore(self, tokens):
        pass

    def read(self, readings):
        found = []
        for reading in readings:
            past = len(reading.context)
            cells = self.cells.setdefault(self.cache.extend(reading.context, reading.tokens), [])
            assert len(cells) == past
            cells += [[token] for token in reading.tokens]
            self.tokens_read += len(reading.tokens)
            text = [token for (token,) in cells]
            found.append([logits_after(text[: len(text) - back]) for back in reversed(range(reading.scored))])
        while len({id(cell) for cells in self.cells.values() for cell in cells}) > self.cache.capacity:
            assert self.cache.evict()
        return found


@pytest.mark.parametrize("seed", range(10))
def test_sharing_and_evicting_change_no_reply(seed):
    chance, requests = random.Random(seed), []
    batcher, start = Batcher(CellNetwork(300, chance.choice([2, 4, 9])), None), chance.choices(range(SIZE), k=200)
    for _ in range(15):
        prompt = start[: chance.choice([1, 2, 30, 200])] + chance.choices([1, 2], k=chance.randint(0, 60))
        requests.append(submitted(batcher, prompt, chance.randint(1, 30), [STOP]))
        for _ in range(chance.randint(0, 6)):
            batcher.step()
    finish(batcher)
    assert [received(request) for request in requests] == [one_by_one(request.generation) for request in requests]


def test_a_start_that_prompts_share_is_read_once():
    batcher = Batcher(network := CellNetwork(2000, 3), None)
    for last in range(8):
        submitted(batcher, [5] * 300 + [last], 1)
    finish(batcher)
    assert network.tokens_read < 400
