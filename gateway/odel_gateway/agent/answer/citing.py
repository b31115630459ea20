"""Giving each sentence of a reply the numbers of the passages that back it."""

import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing

from odel.wire.events import CitationEvent, TextEvent
from odel_gateway.agent.evidence import Evidence
from odel_gateway.context import TurnContext
from odel_gateway.core.driver import Move
from odel_gateway.documents.brackets import Brackets
from odel_gateway.documents.citations import Citer, Piece, Sentence
from odel_gateway.documents.drafts import asks_for_a_draft

Cited = AsyncGenerator[Move | CitationEvent, None]

_BARE_ANSWER = re.compile(
    r"\W*(yes|no|ok|okay|fine|sure|certainly|of course|(in)?correct|true|false|ja|nein|doch|s[ií]|oui|non|sim|não|nee"
    r"|да|нет|是的?|不是?|对|不?可以|はい|いいえ)\W*",
    re.IGNORECASE,
)


class Citing:
    """For one step's text."""

    def __init__(self, turn: TurnContext, evidence: Evidence, question: str) -> None:
        self.used: set[int] = set()
        """The numbers of the passages that the text draws on."""
        self._turn = turn
        self._evidence = evidence
        self._support = evidence.support(question)
        self._citer = Citer(Brackets([question, *(source.text for source in evidence.sources)], 0))
        self._is_asked_for_a_draft = asks_for_a_draft(question)
        self._has_cited = self._has_claims = self._has_bare_answer = False

    @property
    def is_draft(self) -> bool:
        return self._is_asked_for_a_draft or self._citer.is_letter

    @property
    def is_unsupported(self) -> bool:
        """Whether all that it says was checked, and none of it is backed."""
        return self._has_claims and not (self._has_cited or self._has_bare_answer or self._citer.has_block)

    async def cited(self, moves: AsyncGenerator[Move, None]) -> Cited:
        async with aclosing(moves):
            async for move in moves:
                if isinstance(move, TextEvent):
                    async for event in self._marked(self._citer.feed(move.delta)):
                        yield event
                else:
                    yield move
        async for event in self._marked(self._citer.flush()):
            yield event

    async def _marked(self, pieces: Iterable[Piece]) -> Cited:
        for piece in pieces:
            if isinstance(piece, str):
                yield TextEvent(delta=piece)
            elif citations := await self._citations_of(piece):
                if self._turn.request.citations and not self.is_draft:
                    yield TextEvent(delta="".join(f" [{citation.source}]" for citation in citations))
                for citation in citations:
                    yield citation

    async def _citations_of(self, sentence: Sentence) -> list[CitationEvent]:
        if _BARE_ANSWER.fullmatch(sentence.text):
            self._has_bare_answer = True
            return []
        self._has_claims = True
        numbers = [source.number for source in self._support.sources_of(sentence.text)]
        self.used.update(numbers)
        self._has_cited |= bool(numbers)
        return [CitationEvent(source=number, sentence=sentence.text) for number in numbers]
