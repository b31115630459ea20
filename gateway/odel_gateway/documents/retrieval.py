"""Choosing the passages that are worth their place in the prompt."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from odel.errors import NotFound
from odel.wire.events import NoticeEvent
from odel.wire.rag import LONGEST_QUERY, DocumentInfo, OpeningRequest, SearchRequest, Source
from odel_gateway.context import TurnContext
from odel_gateway.core.collection import Collection
from odel_gateway.documents.questions import SMALL_TALK, WHOLE_FILE, scope_of
from odel_gateway.documents.searching import search_each
from odel_gateway.documents.table_rows import rows_asked_about
from odel_gateway.text.terms import terms

# Below these reranker scores a passage costs seconds and misleads a small model more often than it helps.
_LOWEST_SCORE = 0.2
_LOWEST_SHARE_OF_BEST = 0.5
# Enough where there is another reason to look: the request named the collection, or the passage adjoins the best.
_FAINT_SCORE = 0.01
_CANDIDATES = 10
_MOST_NAMED = 5
_MOST_PASSAGES_READ_THROUGH = 99


@dataclass(frozen=True)
class Subject:
    """A document that the question is about."""

    collection: Collection
    info: DocumentInfo

    def holds(self, source: Source) -> bool:
        return (source.collection, source.document_id) == (self.collection.name, self.info.id)


@dataclass
class Reading:
    sources: list[Source] = field(default_factory=list)
    """The most needed first."""
    subjects: list[Subject] = field(default_factory=list)
    """Those of which the user expects all to be read."""
    from_the_start: bool = False
    notices: list[NoticeEvent] = field(default_factory=list)

    def __add__(self, other: "Reading") -> "Reading":
        subjects = self.subjects + [subject for subject in other.subjects if subject not in self.subjects]
        from_the_start = self.from_the_start or other.from_the_start
        return Reading(self.sources + other.sources, subjects, from_the_start, self.notices + other.notices)


async def search(turn: TurnContext, query: str, words: str, *, asked_for: bool = False) -> Reading:
    """From the turn's collections. `query` stands alone, and `words` are the user's own."""
    collections = await turn.workspace.searchable_collections()
    scope = await scope_of(turn.llm, words) if collections else SMALL_TALK
    # The reranker gives a greeting as high a score as many a real question.
    if scope == SMALL_TALK and not (asked_for and collections):
        return Reading()
    found, notices = await search_each(
        turn, collections, SearchRequest(query=query[-LONGEST_QUERY:], limit=_CANDIDATES)
    )
    return await _choose(turn, query, words, scope, found) + Reading(notices=notices)


async def _choose(
    turn: TurnContext, query: str, words: str, scope: str | None, by_collection: dict[Collection, list[Source]]
) -> Reading:
    collections, found = list(by_collection), list(by_collection.values())
    relevant = _relevant(query, found, _FAINT_SCORE if turn.request.collections else _LOWEST_SCORE)
    named = await _named_in(turn, collections, f"{words} {query}")
    if scope == WHOLE_FILE and (meant := named or await _likeliest(turn, collections, relevant)):
        return await _read_through(turn, meant, relevant)
    if named and not any(subject.holds(source) for subject in named for source in relevant):
        # A file's name alone is a reason to look inside it, but everyday words are names too.
        spelt_out = any(subject.info.title.rpartition("/")[2].lower() in words.lower() for subject in named)
        inside = await _search_inside(turn, query, named)
        relevant = _relevant(query, [inside], 0 if spelt_out else _LOWEST_SCORE) + relevant
    return Reading(await _passages(turn, query, relevant, found))


async def read_attached(turn: TurnContext, query: str, documents: Sequence[DocumentInfo]) -> Reading:
    """From this turn's documents, which matter whatever their score."""
    collection = await turn.workspace.own_collection()
    subjects = [Subject(collection, document) for document in documents]
    if all(document.chunks == 1 for document in documents):
        return await _read_through(turn, subjects, [])
    found = await _search_inside(turn, query, subjects)
    relevant = _relevant(query, [found], _LOWEST_SCORE)
    if await scope_of(turn.llm, query) == WHOLE_FILE:
        return await _read_through(turn, subjects, relevant)
    if relevant:
        return Reading(await _passages(turn, query, relevant, [found]), subjects)
    return Reading(await _within(turn, found, turn.settings.attachment_tokens), subjects)


def passage(source: Source) -> str:
    """As the model reads it."""
    return f"({source.whereabouts})\n{source.text}"


def unseen(sources: Sequence[Source], seen: Sequence[Source]) -> list[Source]:
    return _once_each([*seen, *sources])[len(seen) :]


async def arrange(turn: TurnContext, sources: Sequence[Source], room: int, first_number: int) -> list[Source]:
    """Those that fit, numbered, with each document's passages together and in their own order."""
    chosen = await _within(turn, list(sources), room, at_least=0)
    documents = [(source.collection, source.document_id) for source in chosen]
    chosen.sort(key=lambda source: (documents.index((source.collection, source.document_id)), source.chunk))
    return [source.model_copy(update={"number": number}) for number, source in enumerate(chosen, first_number)]


async def _named_in(turn: TurnContext, collections: Sequence[Collection], text: str) -> list[Subject]:
    request = SearchRequest(query=text[-LONGEST_QUERY:], limit=_MOST_NAMED)
    return [
        Subject(collection, info)
        for collection in collections
        for info in await turn.services.rag.named_in(collection, request)
    ]


async def _likeliest(turn: TurnContext, collections: Sequence[Collection], relevant: Sequence[Source]) -> list[Subject]:
    """What "the file" means: the one that matches, or the last one talked about, or the only one."""
    rag, by_name = turn.services.rag, {collection.name: collection for collection in collections}
    earlier = [source for exchange in reversed(await turn.workspace.history()) for source in exchange.sources]
    for source in [*relevant[:1], *earlier[:1]]:
        with suppress(KeyError, NotFound):
            collection = by_name[source.collection]
            opening = await rag.opening(collection, OpeningRequest(document_id=source.document_id, limit=1))
            return [Subject(collection, opening.document)]
    few = [Subject(one, info) for one in collections for info in (await rag.documents(one, limit=2)).data]
    return few if len(few) == 1 else []


async def _read_through(turn: TurnContext, subjects: list[Subject], relevant: Sequence[Source]) -> Reading:
    """The documents share the budget. The best match is kept, in case the question was about a detail after all."""
    openings = []
    for subject in subjects:
        request = OpeningRequest(document_id=subject.info.id, limit=_MOST_PASSAGES_READ_THROUGH)
        openings.append((await turn.services.rag.opening(subject.collection, request)).passages)
    in_turns = [source for sources in itertools.zip_longest(*openings) for source in sources if source]
    best = [source for source in relevant[:1] if any(subject.holds(source) for subject in subjects)]
    chosen = await _within(
        turn, _once_each(best + in_turns)[:_MOST_PASSAGES_READ_THROUGH], turn.settings.attachment_tokens
    )
    return Reading(chosen, subjects, from_the_start=True)


async def _search_inside(turn: TurnContext, query: str, subjects: Sequence[Subject]) -> list[Source]:
    found = []
    for subject in subjects:
        request = SearchRequest(query=query[-LONGEST_QUERY:], limit=_CANDIDATES, document_id=subject.info.id)
        found += await turn.services.rag.search(subject.collection, request)
    return sorted(found, key=lambda source: -source.score)


def _relevant(query: str, found: Sequence[list[Source]], lowest: float) -> list[Source]:
    ranked = sorted(itertools.chain(*found), key=lambda source: -source.score)
    scoring = [source for source in ranked if source.score >= max(lowest, _LOWEST_SHARE_OF_BEST * ranked[0].score)]
    return _once_each([*rows_asked_about(query, ranked).values(), *scoring])


async def _passages(
    turn: TurnContext, query: str, relevant: list[Source], found: Sequence[list[Source]]
) -> list[Source]:
    """The best, its neighbour if that bears on the question at all, and others while the budget lasts.

    A bill names its customer in one chunk and its total in the next, and the second scores next to nothing.
    """
    if not relevant:
        return []
    best = relevant[0]
    missing = terms(query) - terms(best.text)
    neighbours = [
        source
        for source in itertools.chain(*found)
        if (source.collection, source.document_id) == (best.collection, best.document_id)
        and abs(source.chunk - best.chunk) == 1
        and (source.score >= _FAINT_SCORE or missing & terms(source.text))
    ]
    needed = [best, *neighbours[:1]]
    return await _within(turn, _once_each(needed + relevant), turn.settings.passage_tokens, at_least=len(needed))


def _once_each(sources: Sequence[Source]) -> list[Source]:
    unique: dict[tuple[str | None, str, int], Source] = {}
    for source in sources:
        unique.setdefault((source.collection, source.document_id, source.chunk), source)
    return list(unique.values())


async def _within(turn: TurnContext, sources: list[Source], budget: int, *, at_least: int = 1) -> list[Source]:
    if not sources:
        return []
    sizes = (await turn.llm.count([passage(source) for source in sources])).counts
    fitting = sum(total <= budget for total in itertools.accumulate(sizes))
    return sources[: max(fitting, at_least)]
