"""A draft model with a vocabulary of its own. Text is what the two models share, so it can guess for any other."""

import bisect
import sys

import numpy as np
from tokenizers import Tokenizer
from transformers import TokenizersBackend

from odel.wire.llm import Message
from odel_llm.batching.draft import Draft
from odel_llm.batching.guess import Guess
from odel_llm.batching.network import Network
from odel_llm.batching.request import Request
from odel_llm.prompting import Prompter

# It is shown only the end of the user's message, where the question stands. Reading more would cost more than it gains.
_MESSAGE_CHARACTERS = 400
# The model is all but sure to finish a word that it has begun as guessed.
_REST_OF_A_WORD = 0.95
# A token's text depends on those before it, which may hold the first bytes of a character.
_TOKENS_TO_DECODE = 4
_HALF_A_CHARACTER = "\ufffd"


class TranslatedDraft(Draft):
    sure_repeat = 2
    _scored = 2

    def __init__(self, network: Network, own: TokenizersBackend, target: TokenizersBackend) -> None:
        super().__init__(network)
        self._prompter = Prompter(own)
        # Copies, since a prompter changes the options of its tokenizer as it works.
        self._own, self._target = (Tokenizer.from_str(each.backend_tokenizer.to_str()) for each in (own, target))
        vocabulary = self._own.get_vocab()
        self._spellings = sorted(vocabulary)
        self._tokens_by_spelling = np.array([vocabulary[spelling] for spelling in self._spellings])
        self._prompts: dict[Request, list[int]] = {}

    def release(self, request: Request) -> None:
        super().release(request)
        self._prompts.pop(request, None)

    def forget(self) -> None:
        super().forget()
        self._prompts.clear()

    def _tokens_of(self, request: Request) -> list[int]:
        if request not in self._prompts:
            message = Message(role="user", content=request.generation.message[-_MESSAGE_CHARACTERS:])
            self._prompts[request] = self._prompter.encode([message])
        reply = self._target.decode(request.tokens[len(request.generation.prompt) :])
        return self._prompts[request] + self._own.encode(reply, add_special_tokens=False).ids

    def _write(self, guess: Guess, tokens: list[int], logits: np.ndarray) -> bool:
        start = len(tokens) - _TOKENS_TO_DECODE
        before = self._own.decode(tokens[start:])
        odds = _probabilities(logits[-1])
        ending, chance = [tokens[-1], int(odds.argmax())], float(odds.max())
        if len(logits) == 2:
            ending, chance = self._healed(ending, chance, logits[0])
        tokens[-1:] = ending
        added = self._own.decode(tokens[start:])[len(before) :]
        if not added or _HALF_A_CHARACTER in added:
            return False
        guessed = self._target.encode(added, add_special_tokens=False).ids
        return all(guess.add(token, _REST_OF_A_WORD if place else chance) for place, token in enumerate(guessed))

    def _healed(self, ending: list[int], chance: float, logits_before: np.ndarray) -> tuple[list[int], float]:
        """Token healing. The reply may stop halfway through what is one token here, so the last is open to a longer."""
        spelling = self._own.id_to_token(ending[0]) or ""
        first, end = (bisect.bisect_left(self._spellings, text) for text in (spelling, spelling + chr(sys.maxunicode)))
        # The first of these is that token itself.
        tokens = self._tokens_by_spelling[first:end]
        odds = _probabilities(logits_before[tokens])
        odds[0] *= chance
        return [int(tokens[best])] if (best := odds.argmax()) else ending, float(odds[best])


def _probabilities(logits: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(logits - logits.max())
    odds /= odds.sum()
    return odds
