"""Notices for a step that ends without a whole reply."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from odel.errors import Busy, InvalidInput, Loading, OdelError, Unavailable, UpstreamFailed
from odel.wire.events import Event, NoticeEvent, TextEvent
from odel_gateway.agent.drivers.completion import REPLY_CUT
from odel_gateway.core.driver import Calls, Move
from odel_gateway.upstream.contract import STALLED
from odel_gateway.upstream.llm import REPLY_ABORTED, REPLY_FILTERED, ReplyStopped

REPLY_EMPTY = "reply_empty"
_ERRORS: dict[str, type[OdelError]] = {
    **dict.fromkeys((REPLY_ABORTED, REPLY_FILTERED, REPLY_EMPTY, UpstreamFailed.code), UpstreamFailed),
    **dict.fromkeys((Unavailable.code, Loading.code), Unavailable),
    Busy.code: Busy,
}


async def with_ending_noticed(moves: AsyncGenerator[Move, None], *, may_be_empty: bool) -> AsyncGenerator[Move, None]:
    is_accounted_for = may_be_empty
    try:
        async with aclosing(moves):
            async for move in moves:
                is_accounted_for = is_accounted_for or _accounts_for_the_step(move)
                yield move
    except ReplyStopped as stop:
        yield NoticeEvent(code=stop.code, message=stop.message, failure=True)
    except Unavailable as error:
        # The turn fails too, with the remedy, which is the operator's business.
        if error.code == STALLED:
            yield NoticeEvent(code=STALLED, message="The model stopped answering before its reply was whole.")
        raise
    else:
        if not is_accounted_for:
            yield NoticeEvent(code=REPLY_EMPTY, message="The model's reply was empty. Try again.", failure=True)


async def ending_at_a_failure(events: AsyncGenerator[Event, None]) -> AsyncGenerator[Event, None]:
    """For a reply in JSON, which has no words to admit one in, and would make up the values that are missing."""
    async with aclosing(events):
        async for event in events:
            if isinstance(event, NoticeEvent) and event.failure:
                raise _ERRORS.get(event.code, InvalidInput)(event.message, code=event.code)
            yield event


def _accounts_for_the_step(move: Move) -> bool:
    if isinstance(move, TextEvent):
        return bool(move.delta.strip())
    return isinstance(move, Calls) or (isinstance(move, NoticeEvent) and move.code == REPLY_CUT)
