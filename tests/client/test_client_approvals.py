import asyncio

import pytest

from odel.client import AsyncOdel, Odel
from odel.errors import Conflict
from odel.wire.events import ApprovalNeededEvent
from tests.client.office import furnish, sent, will_mail
from tests.support.relay import Relay


def blocking_chat(stack, **options):
    with Odel(stack.http.url) as odel:
        return odel.chat("Mail them", **options)


def async_chat(stack, **options):
    async def chat():
        async with AsyncOdel(stack.http.url) as odel:
            return await odel.chat("Mail them", **options)

    return asyncio.run(chat())


def only_ann(call):
    return call.arguments["to"] == "ann"


async def only_ann_awaited(call):
    return only_ann(call)


def until_asked(events):
    return next(event for event in events if isinstance(event, ApprovalNeededEvent))


@pytest.mark.parametrize("chat", [blocking_chat, async_chat])
def test_without_a_callback_a_call_is_declined_at_once(office, chat):
    will_mail(office, "ann")
    assert ([notice.message for notice in chat(office).notices], sent(office)) == (
        ["mail was not run. It was declined."],
        [],
    )


@pytest.mark.parametrize(
    ("chat", "callback"), [(blocking_chat, only_ann), (async_chat, only_ann), (async_chat, only_ann_awaited)]
)
def test_the_callback_decides_each_call(office, chat, callback):
    will_mail(office, "bob", "ann")
    assert (chat(office, on_approval=callback).status, sent(office)) == ("completed", ["ann"])


def test_a_callback_may_use_the_client_and_a_late_answer_is_passed_over(office):
    will_mail(office, "ann")
    with Odel(office.http.url) as odel:

        def overtaken(call):
            odel.approve(call.turn_id, call.call_id, approved=False)
            return True

        assert (odel.chat("Mail her", on_approval=overtaken).status, sent(office)) == ("completed", [])


def test_an_async_callback_is_not_awaited_past_the_time_limit(native):
    will_mail(furnish(native, approval_timeout_s=0.2), "ann")
    done = async_chat(native, on_approval=lambda _: asyncio.Event().wait())
    assert [notice.code for notice in done.notices] == ["not_approved"]


def test_an_answer_that_is_no_bool_approves_nothing_and_ends_the_turn(office):
    will_mail(office, "ann")
    with pytest.raises(TypeError, match="True or False"):
        blocking_chat(office, on_approval=lambda _: "n", conversation_id="c")
    assert (office.http.get("/conversations/c").json()["active_turn"], sent(office)) == (None, [])


def test_a_stream_is_answered_by_hand_even_if_the_connection_drops(office):
    will_mail(office, "ann", "bob")
    relay = Relay(office.http.base_url.port)
    with Odel(office.http.url) as odel, Odel(relay.url) as far:
        events = odel.stream("Mail them")
        calls = {call.arguments["to"]: call for call in (until_asked(events), until_asked(events))}
        ann, bob = ((calls[name].turn_id, calls[name].call_id) for name in ("ann", "bob"))
        relay.answers_to_lose = 1
        far.approve(*ann)
        with pytest.raises(Conflict, match="waits for approval"):
            odel.approve(*ann, approved=False)
        odel.approve(*bob, approved=False)
        assert (list(events)[-1].status, sent(office)) == ("completed", ["ann"])
    relay.close()
