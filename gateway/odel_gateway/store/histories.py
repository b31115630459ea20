"""Conversations as the agent reads them. Those in use stay in memory, so a turn loads only what is new."""

from dataclasses import dataclass, field, replace

from cachetools import LRUCache
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from odel.wire.rag import Source
from odel_gateway.core.history import Exchange, Summary, Trace
from odel_gateway.store.database import Database, Repository, lazy_transaction, transaction
from odel_gateway.store.schema import MessageRow, TurnRow
from odel_gateway.text.marks import without_citations

_MOST_CHARACTERS_KEPT = 32_000_000
# What a turn's objects take besides their texts.
_TURN_CHARACTERS = 1000


@dataclass
class _Loaded:
    exchanges: list[Exchange] = field(default_factory=list)
    last_position: int = 0
    characters: int = _TURN_CHARACTERS
    is_complete: bool = False


class Histories(Repository):
    """Only the database's thread touches what is kept, and each transaction that changes a turn says so here."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._loaded: LRUCache[str, _Loaded] = LRUCache(
            _MOST_CHARACTERS_KEPT, lambda loaded: min(loaded.characters, _MOST_CHARACTERS_KEPT // 2)
        )

    @transaction
    def of(self, session: Session, key: str) -> list[Exchange]:
        """The turns that have ended."""
        loaded = self._loaded.get(key) or _Loaded()
        if not loaded.is_complete:
            _load_more(session, key, loaded)
            self._loaded[key] = loaded
        return list(loaded.exchanges)

    @lazy_transaction
    def save_summary(self, session: Session, key: str, turn_id: str, summary: Summary) -> None:
        session.execute(update(TurnRow).filter_by(id=turn_id).values(summary=summary.model_dump()))
        exchanges = self._loaded.get(key, _Loaded()).exchanges
        for place in reversed(range(len(exchanges))):
            if exchanges[place].turn_id == turn_id:
                exchanges[place] = replace(exchanges[place], summary=summary)
                break

    def note_ended(self, key: str) -> None:
        if loaded := self._loaded.get(key):
            loaded.is_complete = False

    def note_last_removed(self, turn: TurnRow) -> None:
        if (loaded := self._loaded.get(turn.conversation)) and loaded.last_position == turn.position:
            loaded.exchanges.pop()
            loaded.last_position = turn.position - 1 if loaded.exchanges else 0
            loaded.is_complete = False

    def forget(self, key: str) -> None:
        self._loaded.pop(key, None)


def _load_more(session: Session, key: str, loaded: _Loaded) -> None:
    newer = (TurnRow.conversation == key, TurnRow.position > loaded.last_position)
    turns = list(session.scalars(select(TurnRow).where(*newer).order_by(TurnRow.position)))
    messages = {(row.turn, row.role): row for row in session.scalars(select(MessageRow).join(TurnRow).where(*newer))}
    for turn in turns:
        if turn.status != "running":
            exchange = _exchange(turn, messages[turn.id, "user"], messages[turn.id, "assistant"])
            loaded.exchanges.append(exchange)
            loaded.last_position = turn.position
            loaded.characters += _TURN_CHARACTERS + 2 * len(exchange.prompt) + len(exchange.reply)
            loaded.characters += sum(len(result.content) for step in exchange.trace.steps for result in step.results)
    loaded.is_complete = True


def _exchange(turn: TurnRow, question: MessageRow, reply: MessageRow) -> Exchange:
    return Exchange(
        words=question.text,
        prompt=question.prompt or question.text,
        # Shown its citations, the model would imitate them, and its cached prompt would no longer match.
        reply=without_citations(reply.text) if reply.sources else reply.text,
        sources=[Source.model_validate(source) for source in reply.sources],
        turn_id=turn.id,
        trace=Trace.model_validate(turn.trace or {}),
        summary=Summary.model_validate(turn.summary) if turn.summary else None,
    )
