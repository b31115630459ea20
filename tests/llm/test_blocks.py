"""The block tree against a model of the memory that it manages."""

import random

import pytest

from odel_llm.ov.blocks import BLOCK_TOKENS, BlockTree, Context


class Memory:
    """Each slot holds the whole text up to its token, as a real key and value depend on all of it."""

    def __init__(self, capacity):
        self.slots = [[None] * BLOCK_TOKENS for _ in range(capacity)]
        self.tree = BlockTree(capacity, self.copy)

    def copy(self, source, target):
        self.slots[target] = list(self.slots[source])

    def read(self, context, text):
        past = len(context)
        self.tree.extend(context, text[past:])
        for place in range(past, len(text)):
            self.slots[context.blocks[place // BLOCK_TOKENS].index][place % BLOCK_TOKENS] = text[: place + 1]

    def remember(self, text):
        self.tree.resume(context := Context(), text)
        self.read(context, text)
        self.tree.release(context)

    def holds(self, context, text):
        held = [slot for block in context.blocks for slot in self.slots[block.index]][: len(context)]
        return held == [text[: place + 1] for place in range(len(text))]


@pytest.mark.parametrize("seed", range(12))
def test_every_context_sees_its_own_text_whatever_the_others_do(seed):
    chance, longest = random.Random(seed), 4 * BLOCK_TOKENS
    memory, texts, earlier = Memory(3 * 4 + seed % 3), {Context(): [] for _ in range(3)}, [[]]
    for _ in range(250):
        context, text = chance.choice(list(texts.items()))
        length = chance.choice([chance.randint(0, longest), BLOCK_TOKENS * chance.randint(0, 4)])
        match chance.choice(["resume", "read", "read", "cut"]):
            case "resume":
                text = chance.choice(earlier[-8:])[:length]
                memory.tree.resume(context, text)
                text = text[: len(context)]
            case "read":
                text = text + [int(chance.random() < 0.05) for _ in range(length - len(text))]
                memory.read(context, text)
            case "cut":
                memory.tree.cut(context, length)
                text = text[:length]
        texts[context] = text
        earlier.append(text)
        assert all(memory.holds(*each) for each in texts.items())


def test_a_text_is_known_to_the_very_token_and_the_longest_unused_goes_first():
    memory, (first, second, third) = Memory(4), ([number] * 50 for number in (1, 2, 3))
    for text in (first, second, first):
        memory.remember(text)
    assert memory.tree.known([*first[:41], 9, 9]) == 41
    memory.remember(third)
    assert [memory.tree.known(text) for text in (first, second, third)] == [50, 0, 50]


def test_wrong_guesses_take_no_room():
    memory, context, kept = Memory(4), Context(), [1] * 50
    memory.remember(kept)
    for guess in range(2, 20):
        memory.read(context, [0] * 30 + [guess] * 5)
        memory.tree.cut(context, 30)
    assert memory.tree.known(kept) == 50
