"""A text that is too long for the prompt, and cannot be stored for searching either."""

import itertools
import math
import textwrap
from collections import Counter

from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm

_PART_CHARACTERS = 500
_GAP = "[…]"
_GAP_TOKENS = 8


async def excerpt(llm: Llm, text: str, question: str, room: int) -> str:
    """All of it if that fits `room` tokens, or else the parts that bear most on the question and then the first."""
    parts = textwrap.wrap(text, _PART_CHARACTERS)
    sizes = (await llm.count(parts)).counts
    if sum(sizes) + len(parts) <= room:
        return text
    asked = terms(question)
    shared = [asked & terms(part) for part in parts]
    holders = Counter(term for found in shared for term in found)
    # The fewer parts hold a word, the more it tells.
    scores = [sum(math.log(len(parts) / holders[term]) for term in found) for found in shared]
    ranked = sorted(range(len(parts)), key=lambda place: (place > 0, -scores[place]))
    totals = itertools.accumulate(sizes[place] + _GAP_TOKENS for place in ranked)
    kept = {place for place, total in zip(ranked, totals, strict=True) if total <= room}
    runs = itertools.groupby(range(len(parts)), key=kept.__contains__)
    return " ".join(" ".join(parts[place] for place in run) if is_kept else _GAP for is_kept, run in runs)
