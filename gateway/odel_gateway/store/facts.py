"""What is remembered of an owner across conversations."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from odel.errors import NotFound, TooLarge
from odel.wire.gateway import Fact
from odel_gateway.core.ids import new_id
from odel_gateway.store.database import Repository, erasure, transaction
from odel_gateway.store.schema import FactRow

MOST_FACTS = 200


class Facts(Repository):
    @transaction
    def all(self, session: Session, owner: str) -> list[Fact]:
        """The oldest first."""
        rows = session.scalars(select(FactRow).filter_by(owner=owner).order_by(FactRow.created_at, FactRow.id))
        return [Fact.model_validate(row, from_attributes=True) for row in rows]

    @transaction
    def add(self, session: Session, owner: str, text: str) -> None:
        known = [fact.casefold() for fact in session.scalars(select(FactRow.text).filter_by(owner=owner))]
        if text.casefold() in known:
            return
        if len(known) >= MOST_FACTS:
            raise TooLarge(f"{MOST_FACTS} facts are remembered already. Erase some first.", code="too_many_facts")
        session.add(FactRow(id=new_id("fact"), owner=owner, text=text))

    @erasure
    def delete(self, session: Session, owner: str, fact_id: str) -> None:
        if not session.scalar(delete(FactRow).filter_by(owner=owner, id=fact_id).returning(FactRow.id)):
            raise NotFound(f"There is no fact '{fact_id}'. GET /facts lists them.")

    @erasure
    def delete_all(self, session: Session, owner: str) -> None:
        session.execute(delete(FactRow).filter_by(owner=owner))
