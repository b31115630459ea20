"""Searching several collections, of which some may be waiting for new vectors."""

import asyncio
from collections.abc import Sequence

from odel.errors import Conflict
from odel.wire.events import NoticeEvent
from odel.wire.rag import SearchRequest, Source
from odel_gateway.context import TurnContext
from odel_gateway.core.collection import Collection


async def search_each(
    turn: TurnContext, collections: Sequence[Collection], request: SearchRequest
) -> tuple[dict[Collection, list[Source]], list[NoticeEvent]]:
    """One that another model embedded is left out with a notice, unless all are."""
    refusals: dict[Collection, Conflict] = {}

    async def search(collection: Collection) -> list[Source]:
        try:
            return await turn.services.rag.search(collection, request)
        except Conflict as refusal:
            refusals[collection] = refusal
            return []

    results = zip(collections, await asyncio.gather(*map(search, collections)), strict=True)
    found = {collection: sources for collection, sources in results if collection not in refusals}
    if refusals and not found:
        raise refusals.popitem()[1]
    return found, [
        NoticeEvent(code=refusal.code, message=f"Not searched: {each.name or 'attached files'}. {refusal.message}")
        for each, refusal in refusals.items()
    ]
