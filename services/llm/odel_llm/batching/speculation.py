"""Speculative decoding. Memory sets the pace of a pass, so checking a few guesses costs little more than one token."""

import itertools
from collections.abc import Sequence

from odel_llm.batching.draft import Draft
from odel_llm.batching.guess import Guess
from odel_llm.batching.network import Network
from odel_llm.batching.request import Request

_MOST_GUESSES = 7
# Attention for several tokens first lays the text's keys and values out afresh, so much slower than weights are read.
_LAYOUT_COST = 6
# A draft model gains about so many tokens a pass.
_GAIN_OF_DRAFTING = 1.2
_LONGEST_REPEAT = 12
# The text is certain, but the model may cut it into other tokens than the grammar does.
_FORCED_CHANCE = 0.95


def guess(requests: Sequence[Request], network: Network, draft: Draft | None) -> list[list[int]]:
    """For each request: what its grammar forces, its own text where that repeats itself, or else the draft model's."""
    guesses, drafted = [_blank(request, len(requests), network) for request in requests], []
    for each in (each for each in guesses if each.limit > 0):
        if not all(each.add(token, _FORCED_CHANCE) for token in each.request.sampler.forced()):
            continue
        repeated, sequel = earlier_sequel(each.request.tokens + each.tokens, each.limit)
        # JSON is mostly short, or copied. The draft model would have to read the whole prompt for it.
        in_prose = each.request.written and not each.request.sampler.constrained
        may_pay = in_prose and each.least_gain < _GAIN_OF_DRAFTING
        if draft and may_pay and repeated < draft.sure_repeat and draft.takes_on(each.request):
            drafted.append(each)
        else:
            for length, token in zip(itertools.count(repeated), sequel):
                if not each.add(token, length / (length + 3)):
                    break
    if draft:
        draft.extend(drafted)
    return [each.tokens if each.gain >= each.least_gain else [] for each in guesses]


def _blank(request: Request, replies: int, network: Network) -> Guess:
    """A guess helps one reply, and its time holds up all of them. The end of a prompt pays for the layout anyway."""
    limit = min(_MOST_GUESSES, network.cheap_tokens // replies - 1, request.tokens_left - 1)
    layout = _LAYOUT_COST * len(request.tokens) / network.tokens_as_large_as_weights if request.written else 0
    return Guess(request, limit, least_chance=network.token_cost * replies, least_gain=layout * replies)


def earlier_sequel(tokens: list[int], most: int) -> tuple[int, list[int]]:
    """The length of the longest end of `tokens` that also stands earlier, and what last followed it there."""
    # As text, for the speed of its search.
    text, found = "".join(map(chr, tokens)), (0, len(tokens))
    for length in range(1, _LONGEST_REPEAT + 1):
        if (start := text.rfind(text[-length:], 0, -1)) < 0:
            break
        found = length, start + length
    return found[0], tokens[found[1] : found[1] + most]
