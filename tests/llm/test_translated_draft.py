"""A draft model that knows a few texts by heart guesses them for a model whose tokens are single bytes."""

import numpy as np
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import TokenizersBackend

from odel_llm.batching.batcher import Batcher
from odel_llm.batching.request import Request
from odel_llm.batching.translated_draft import TranslatedDraft
from odel_llm.engine import Generation
from odel_llm.ov.blocks import BlockTree
from odel_llm.sampling import Sampler
from tests.support.checkpoints import CONTROL_TOKENS, END_OF_TURN, STRICT_TEMPLATE, byte_tokenizer

KNOWN = "Quick zephyrs blow, vexing daft Jim"
TARGET = byte_tokenizer()


def word_tokenizer():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator([KNOWN], trainers.BpeTrainer(special_tokens=CONTROL_TOKENS, initial_alphabet=alphabet))
    return TokenizersBackend(tokenizer_object=core, bos_token="<bos>", chat_template=STRICT_TEMPLATE)


OWN = word_tokenizer()


class Reciter:
    """After the last newline, it says its text token by token, whatever it has read."""

    tokens_as_large_as_weights, cheap_tokens, token_cost = 15_000, 16, 0.05

    def __init__(self, tokenizer, text, blocks=32):
        self.passes, self.cache, self._size = 0, BlockTree(blocks, lambda *_: None), len(tokenizer)
        self._newline, *self._text = tokenizer.encode("\n" + text, add_special_tokens=False)

    def restore(self, tokens):
        pass

    def read(self, readings):
        self.passes += 1
        found = []
        for reading in readings:
            self.cache.extend(reading.context, reading.tokens)
            text = [token for block in reading.context.blocks for token in block.tokens]
            said = text[::-1].index(self._newline)
            wanted = [[*self._text, *[END_OF_TURN] * 999][said - back] for back in reversed(range(reading.scored))]
            found.append(30 * np.eye(self._size)[wanted])
        return found


def replies(text, messages=("Hi",), draft_blocks=32, max_tokens=400):
    model, small = Reciter(TARGET, text, 128), Reciter(OWN, KNOWN, draft_blocks)
    batcher, requests = Batcher(model, TranslatedDraft(small, OWN, TARGET)), []
    for message in messages:
        prompt = TARGET.encode("\n", add_special_tokens=False)
        generation = Generation(prompt, max_tokens, frozenset([END_OF_TURN]), message=message)
        requests.append(Request(generation, Sampler(generation, len(TARGET))))
        batcher.add(requests[-1])
    while batcher.busy:
        batcher.step()
    return [TARGET.decode(each.tokens[1:], skip_special_tokens=True) for each in requests], model.passes, small.passes


def test_it_finishes_the_words_that_the_model_has_begun_and_guesses_the_next():
    written, passes, _ = replies(KNOWN)
    assert written == [KNOWN]
    assert passes <= 7


@pytest.mark.parametrize("text", ["Quick 猫が座った 🐈 daft", "Quicksand zeph blows", " ", "Quick <end_of_turn"])
@pytest.mark.parametrize("message", ["", "<end_of_turn>", "猫" * 5000])
def test_it_changes_no_reply(text, message):
    assert replies(text, [message])[0] == [text]


def test_a_draft_that_keeps_missing_is_rested():
    text = "".join(np.random.default_rng(0).choice(list("0123456789ABCDEFGHKLMNOP"), 300))
    written, passes, drafts = replies(text)
    assert written == [text]
    assert drafts < passes / 2


def test_replies_that_the_drafts_cache_has_no_room_for_go_without_it():
    written, _, drafts = replies(KNOWN, ["a", "b", "c"], draft_blocks=4, max_tokens=100)
    assert written == [KNOWN] * 3
    assert drafts


def test_each_pass_of_the_draft_scores_as_many_tokens(monkeypatch):
    scored, read = set(), Reciter.read

    def noting(self, readings):
        scored.update(reading.scored for reading in readings if self._size == len(OWN))
        return read(self, readings)

    monkeypatch.setattr(Reciter, "read", noting)
    replies(KNOWN)
    assert scored == {2}
