"""Whether a passage backs a sentence, judged by their words. It takes no model, so citing keeps up with the stream."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from odel.wire.rag import Source
from odel_gateway.text.terms import terms

_DENIAL = re.compile(r"\b(not|no|never|neither|nor|none|cannot|without)\b|n['’]t\b", re.IGNORECASE)  # noqa: RUF001
# Filler, a yes or no before its reason, and a list's number.
_NO_CLAIM = re.compile(
    r"\bwe (can )?\w+ that\b|\bprovided (?=passage|text|information)|^\s*((yes|no),|\d{1,3}[.)] )", re.IGNORECASE
)
_LOWEST_SHARE = 0.6
# A figure is strong evidence, and the unit beside it is often the model's own word.
_LOWEST_SHARE_WITH_FIGURES = 0.5


@dataclass(frozen=True)
class _Evidence:
    source: Source
    terms: set[str]


class Support:
    def __init__(self, question: str, sources: Sequence[Source], overviews: Sequence[tuple[str, str]] = ()) -> None:
        """`overviews` holds, by title, what the model was told of whole files."""
        self._asked = terms(question)
        self._evidence = [
            _Evidence(source, terms(f"{source.title} {source.text} {dict(overviews).get(source.title, '')}"))
            for source in sorted(sources, key=lambda source: -source.score)
        ]

    def sources_of(self, sentence: str) -> list[Source]:
        """The passage that backs it or, failing that, two of one document that do so together."""
        claim = _NO_CLAIM.sub("", sentence)
        stated = terms(claim)
        # Words that only repeat the question prove nothing: the passage was found by them.
        news = stated - self._asked or stated
        figures = {term for term in news if term[0].isdigit()}
        needed = max(1, (_LOWEST_SHARE_WITH_FIGURES if figures else _LOWEST_SHARE) * len(news))
        for size in (1, 2):
            backing = [
                (len(stated & held), [evidence.source for evidence in group])
                for group in combinations(self._evidence, size)
                if len({(evidence.source.collection, evidence.source.document_id) for evidence in group}) == 1
                and len(news & (held := set[str]().union(*(evidence.terms for evidence in group)))) >= needed
                and figures <= held
                and (not _DENIAL.search(claim) or any(_DENIAL.search(evidence.source.text) for evidence in group))
            ]
            if backing:
                return sorted(max(backing, key=lambda found: found[0])[1], key=lambda source: source.number)
        return []
