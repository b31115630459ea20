from fastapi import APIRouter

from odel.wire.common import Page, PageLimit
from odel.wire.gateway import Fact
from odel_gateway.state import Gateway, Owner

router = APIRouter(prefix="/facts", tags=["facts"])


@router.get("")
async def list_facts(gateway: Gateway, owner: Owner, limit: PageLimit = 50, cursor: str | None = None) -> Page[Fact]:
    """What the `remember` tool has kept about you, the oldest first."""
    later = [fact for fact in await gateway.store.facts.all(owner) if _cursor_after(fact) > (cursor or "")]
    return Page.cut(later[: limit + 1], limit, _cursor_after)


@router.delete("", status_code=204)
async def erase_facts(gateway: Gateway, owner: Owner) -> None:
    await gateway.store.facts.delete_all(owner)


@router.delete("/{fact_id}", status_code=204)
async def erase_fact(fact_id: str, gateway: Gateway, owner: Owner) -> None:
    await gateway.store.facts.delete(owner, fact_id)


def _cursor_after(fact: Fact) -> str:
    return f"{fact.created_at:%Y%m%d%H%M%S%f}{fact.id}"
