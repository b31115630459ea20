"""Erasing, at each start, what a crash or an earlier release left behind."""

import asyncio
import logging
import re
from contextlib import suppress

from odel.errors import NotFound, OdelError
from odel.serving.errors import report
from odel_gateway.core.collection import Collection
from odel_gateway.store import Store
from odel_gateway.upstream.rag import Rag

logger = logging.getLogger(__name__)

_ATTACHMENT = re.compile(r"file_[0-9a-f]{16}")
_MADE_BY_A_GATEWAY = re.compile(r"col_[0-9a-f]{16}")
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60


async def sweep_store(store: Store) -> None:
    """Before any request is served."""
    try:
        await store.files.erase_strays()
        await store.attachments.remove_quotations_of_erased_files()
    except Exception as error:
        logger.warning("The data folder was not swept: %s", report(error).code)


async def sweep_rag(store: Store, rag: Rag, *, shares_folder: bool) -> None:
    """It waits for as long as rag takes to load."""
    wait_s = _FIRST_WAIT_S
    while True:
        with suppress(OdelError):
            return await _erase_stray_attachments(store, rag, shares_folder)
        await asyncio.sleep(wait_s)
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


async def _erase_stray_attachments(store: Store, rag: Rag, shares_folder: bool) -> None:
    held = {name: ids for name, ids in (await rag.held_ids("file_")).items() if _MADE_BY_A_GATEWAY.fullmatch(name)}
    # A gateway that was pointed at another's rag would take all that is there for strays.
    if not (shares_folder or await store.collections.knows_any(set(held))):
        return
    for collection_id, ids in held.items():
        if (attached := await store.attachments.still_attached(collection_id)) is not None:
            for file_id in filter(_ATTACHMENT.fullmatch, set(ids) - attached):
                with suppress(NotFound):
                    await rag.remove_document(Collection(collection_id, None), file_id)
