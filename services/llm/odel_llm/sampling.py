"""Choosing tokens from a model's scores.

A sample is the best score after Gumbel noise is added, and the noise follows from the seed and the place in the reply
alone. So a draft model that is given the same noise tends to the same choice, and speculation never changes a reply.
"""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import xgrammar
from transformers import PreTrainedTokenizerBase

from odel_llm.engine import CallRules, Generation
from odel_llm.schemas import bad_schema, grammar_complaint

# A token this far below the best, in natural logarithms of probability, would be chosen once in 500 million times.
_NEGLIGIBLE = 20.0


class Samplers:
    """For one vocabulary."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, vocabulary_size: int) -> None:
        self._size = vocabulary_size
        info = xgrammar.TokenizerInfo.from_huggingface(tokenizer, vocab_size=vocabulary_size)
        self._grammars = xgrammar.GrammarCompiler(info, cache_limit_bytes=256 * 2**20)

    def of(self, generation: Generation) -> "Sampler":
        def matcher(grammar: xgrammar.CompiledGrammar) -> xgrammar.GrammarMatcher:
            return xgrammar.GrammarMatcher(grammar, override_stop_tokens=sorted(generation.stop_tokens))

        for_text = for_calls = None
        try:
            if generation.schema:
                for_text = matcher(self._grammars.compile_json_schema(generation.schema, any_whitespace=False))
            if generation.calls and generation.calls.grammar:
                for_calls = matcher(self._grammars.compile_structural_tag(generation.calls.grammar))
        except RuntimeError as error:
            raise bad_schema(grammar_complaint(error)) from None
        return Sampler(generation, self._size, for_text, for_calls)


class Sampler:
    def __init__(
        self,
        generation: Generation,
        size: int,
        matcher: xgrammar.GrammarMatcher | None = None,
        call_matcher: xgrammar.GrammarMatcher | None = None,
    ) -> None:
        self._generation = generation
        self._matcher = matcher
        self._call_matcher = call_matcher
        self._calls = generation.calls
        """None once a call is open."""
        self._allowed = xgrammar.allocate_token_bitmask(1, size)
        self._seen = np.zeros(size, bool)
        self._seen[generation.prompt] = True
        self._chosen = 0
        self._noise = lru_cache(8)(partial(_exponential_noise, generation.seed, size))

    @property
    def constrained(self) -> bool:
        return self._matcher is not None

    def choose(self, logits: np.ndarray) -> int:
        """The reply's next token."""
        calls = self._calls
        opens = self._opens_call(calls, logits) if calls else None
        if calls and opens:
            token = calls.opener
        else:
            if calls and opens is False:
                logits = logits.copy()
                logits[calls.opener] = -np.inf
            tokens, scores = self._candidates(self._masked(logits), self._chosen)
            token = int(tokens[scores.argmax()])
        if calls and token == calls.opener:
            self._calls, self._matcher = None, self._call_matcher
            self._generation = replace(self._generation, temperature=0, repeat_penalty=1)
        elif self._matcher:
            self._matcher.accept_token(token)
        self._seen[token] = True
        self._chosen += 1
        return token

    def forced(self) -> list[int]:
        """Tokens for the text that the grammar leaves no choice in. The model may still spell it with others."""
        return self._matcher.find_jump_forward_tokens() if self._matcher else []

    def forced_ending(self) -> list[int]:
        """The rest of the reply and a stop token, if the grammar leaves no choice in that text. Otherwise nothing."""
        if not self._matcher or not self._is_decided(self._matcher):
            return []
        matcher, ending = self._matcher.fork(), []
        while not matcher.is_terminated():
            # Whichever is allowed spells the same text. A later token of a vocabulary tends to be a longer one.
            for token in matcher.find_jump_forward_tokens() or [int(np.flatnonzero(self._mask_of(matcher))[-1])]:
                if not matcher.accept_token(token):
                    return []
                ending.append(token)
        return ending

    def guess(self, draft_logits: np.ndarray, ahead: int) -> tuple[int, float]:
        """What `choose` may say `ahead` tokens after the next, and how likely that seems."""
        tokens, scores = self._candidates(draft_logits, self._chosen + ahead)
        return int(tokens[scores.argmax()]), float(1 / np.exp(scores - scores.max()).sum())

    def _opens_call(self, calls: CallRules, logits: np.ndarray) -> bool | None:
        """None leaves it to sampling. A reply under a schema is either calls or JSON, so it decides at its start."""
        if calls.grammar is None or (self._chosen and self._matcher):
            return False
        if self._chosen or (calls.threshold is None and not self._matcher):
            return None
        odds = np.exp(logits - logits.max())
        openers = [calls.opener] if calls.false_start is None or self._matcher else [calls.opener, calls.false_start]
        return bool(odds[openers].sum() >= (0.5 if calls.threshold is None else calls.threshold) * odds.sum())

    def _masked(self, logits: np.ndarray) -> np.ndarray:
        return np.where(self._mask_of(self._matcher), logits, -np.inf) if self._matcher else logits

    def _mask_of(self, matcher: xgrammar.GrammarMatcher) -> np.ndarray:
        matcher.fill_next_token_bitmask(self._allowed)
        return np.unpackbits(self._allowed.numpy().view(np.uint8), count=len(self._seen), bitorder="little")

    def _is_decided(self, matcher: xgrammar.GrammarMatcher) -> bool:
        """A whole value is not enough, since a number may go on."""
        ahead = matcher.fork()
        if not (ahead.accept_string(ahead.find_jump_forward_string()) and ahead.is_completed()):
            return False
        allowed = np.flatnonzero(self._mask_of(ahead))
        return len(allowed) > 0 and self._generation.stop_tokens.issuperset(allowed)

    def _candidates(self, logits: np.ndarray, place: int) -> tuple[np.ndarray, np.ndarray]:
        generation = self._generation
        if (penalty := generation.repeat_penalty) != 1:
            logits = logits.astype(np.float64)
            seen = logits[self._seen]
            logits[self._seen] = np.where(seen < 0, seen * penalty, seen / penalty)
        tokens = np.flatnonzero(logits >= logits.max() - _NEGLIGIBLE * max(generation.temperature, 0.5))
        scores = logits[tokens]
        if generation.greedy:
            return tokens, scores
        if generation.top_p < 1:
            order = np.argsort(-scores)
            mass = np.cumsum(np.exp((scores[order] - scores.max()) / generation.temperature), dtype=np.float64)
            nucleus = order[: np.searchsorted(mass, generation.top_p * mass[-1]) + 1]
            tokens, scores = tokens[nucleus], scores[nucleus]
        return tokens, scores - generation.temperature * np.log(self._noise(place)[tokens])


def _exponential_noise(seed: int, size: int, place: int) -> np.ndarray:
    return np.random.default_rng([seed % 2**64, place]).standard_exponential(size)
