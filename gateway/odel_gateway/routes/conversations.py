from fastapi import APIRouter, Request, Response

from odel.serving.bodies import documented, read_fields
from odel.wire.common import Page, PageLimit
from odel.wire.events import DoneEvent
from odel.wire.gateway import Conversation, ConversationChange, ConversationSummary, RetryRequest
from odel_gateway.routes.replies import answer
from odel_gateway.state import Asker, Gateway, Owner

router = APIRouter(prefix="/conversations", tags=["conversations"])


@router.get("")
async def list_conversations(
    gateway: Gateway, owner: Owner, limit: PageLimit = 50, cursor: str | None = None
) -> Page[ConversationSummary]:
    return await gateway.store.conversations.page(owner, limit, cursor)


@router.get("/{conversation_id}")
async def get_conversation(conversation_id: str, gateway: Gateway, caller: Asker) -> Conversation:
    conversation = await gateway.store.conversations.get(caller.owner, conversation_id)
    if conversation.active_turn and gateway.runner.has_unstored_end(conversation.active_turn.id):
        conversation.active_turn = None
    return caller.signed(conversation)


@router.patch("/{conversation_id}", openapi_extra=documented(ConversationChange))
async def rename_conversation(
    conversation_id: str, request: Request, gateway: Gateway, owner: Owner
) -> ConversationSummary:
    change = await read_fields(request, ConversationChange)
    return await gateway.store.conversations.rename(owner, conversation_id, change.title)


@router.delete("/{conversation_id}", status_code=204)
async def erase_conversation(conversation_id: str, gateway: Gateway, owner: Owner) -> None:
    await gateway.chat.erase(owner, conversation_id)


@router.post("/{conversation_id}/undo")
async def undo(conversation_id: str, gateway: Gateway, caller: Asker) -> Conversation:
    await gateway.chat.undo(caller.owner, conversation_id)
    return await get_conversation(conversation_id, gateway, caller)


@router.post("/{conversation_id}/retry", response_model=DoneEvent, openapi_extra=documented(RetryRequest))
async def retry(conversation_id: str, request: Request, gateway: Gateway, caller: Asker) -> Response:
    body = await read_fields(request, RetryRequest)
    return await answer(request, caller, await gateway.chat.retry(caller.owner, conversation_id), stream=body.stream)
