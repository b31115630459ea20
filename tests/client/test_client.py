import asyncio
import inspect
import subprocess
import sys

import pytest

from odel.client import AsyncOdel, Odel
from odel.client.connection import _known_event
from odel.errors import InvalidInput, NotFound, OdelError, Unavailable
from odel.wire.events import DoneEvent, TextEvent
from odel.wire.rag import TextDocument
from tests.support import samples
from tests.support.relay import Relay
from tests.support.scripted import Pause


@pytest.fixture
def odel(stack):
    with Odel(stack.http.url) as odel:
        yield odel


@pytest.fixture
def relay(stack):
    relay = Relay(stack.http.base_url.port)
    yield relay
    relay.close()


def until_text(events):
    return next(event for event in events if isinstance(event, TextEvent))


def test_both_clients_have_the_same_methods():
    def methods(client):
        functions = inspect.getmembers(client, inspect.isfunction)
        return {name: inspect.signature(function) for name, function in functions if name[0] != "_"}

    blocking, awaited = methods(Odel), methods(AsyncOdel)
    # Only the async client can await an approval callback, so the types of the two `chat` methods differ.
    assert list(blocking.pop("chat").parameters) == list(awaited.pop("chat").parameters)
    assert blocking == awaited


def test_a_turn_with_files_and_a_conversation(odel, stack, tmp_path):
    (photo := tmp_path / "a.png").write_bytes(samples.picture())
    done = odel.chat("Look", files=[photo, ("b.wav", samples.silence())], conversation_id="a b", speak=True, tools=[])
    assert (done.text, odel.download(done.audio[0].file_id)[:4]) == ("Fine.", b"RIFF")
    stack.llm.will_reply("Again.")
    assert list(odel.retry("a b"))[-1].text == odel.conversation("a b").messages[1].text == "Again."
    odel.rename("a b", "Photo")
    assert ([each.title for each in odel.conversations()], odel.undo("a b").messages) == (["Photo"], [])
    odel.erase("a b")
    with pytest.raises(NotFound):
        odel.conversation("a b")


def test_a_collection_is_filled_searched_and_removed(odel):
    odel.add_texts([TextDocument(id="a/b", text="The boiler is new."), TextDocument(text="Cats.")], collection="home")
    assert odel.search("boiler", collection="home")[0].document_id == "a/b"
    odel.remove_document("a/b", collection="home")
    assert len(odel.documents(collection="home")) == 1
    odel.remove_collection("home")
    with pytest.raises(NotFound):
        odel.documents(collection="home")


def test_facts_are_listed_and_forgotten(office):
    facts = ["I keep bees.", "I live in Oslo.", "I play chess."]
    office.llm.will_call(*(("remember", {"fact": fact}) for fact in facts))
    with Odel(office.http.url) as odel:
        odel.chat(f"Remember: {' '.join(facts)}")
        first, *rest = kept = odel.facts()
        assert sorted(fact.text for fact in kept) == facts
        odel.forget(first.id)
        with pytest.raises(NotFound):
            odel.forget(first.id)
        with pytest.raises(InvalidInput):
            odel.forget("")
        assert odel.facts() == rest
        odel.forget_all()
        assert odel.facts() == []


def test_the_async_client_streams_turns_side_by_side(stack):
    async def two():
        async with AsyncOdel(stack.http.url) as odel:
            return await asyncio.gather(odel.chat("a"), odel.chat("b"))

    assert [done.text for done in asyncio.run(two())] == ["Fine."] * 2


def test_errors_are_typed(odel, stack):
    with pytest.raises(InvalidInput, match="Unknown field 'mesage'"):
        odel.chat("hi", mesage="hi")
    with pytest.raises(InvalidInput, match="cannot be opened"):
        odel.chat(files=["nowhere.png"])
    stack.llm.will_reply("Half", RuntimeError("boom"))
    with pytest.raises(OdelError, match="Unexpected"):
        odel.chat("hi")


def test_a_dropped_connection_is_resumed_with_every_event_once(stack, relay):
    stack.llm.will_reply("One", pause := Pause(), " two three")
    relay.answers_to_lose = 1
    with Odel(relay.url) as odel:
        events, seen = odel.stream("Count"), []
        for event in events:
            seen.append(event)
            if isinstance(event, TextEvent):
                relay.cut()
                pause.set()
        assert (isinstance(seen[-1], DoneEvent), seen[-1].text) == (True, "One two three")
        assert (seen, len(stack.llm.prompts)) == (list(odel.follow(seen[0].turn_id)), 1)


def test_a_gateway_that_stays_away_is_an_error(stack, relay):
    stack.llm.will_reply("One", Pause())
    with Odel(relay.url, patience_s=0.5) as odel:
        until_text(events := odel.stream("Count"))
        relay.close()
        with pytest.raises(Unavailable, match="does not answer"):
            list(events)


def test_leaving_a_stream_cancels_its_turn(odel, stack):
    stack.llm.will_reply("One", pause := Pause())
    turn_id = until_text(events := odel.stream("Count")).turn_id
    events.close()
    assert (pause.abandoned.wait(20), list(odel.follow(turn_id))[-1].status) == (True, "cancelled")


def test_an_event_of_a_later_release_is_passed_over():
    assert _known_event('{"type": "smell"}') is None
    assert _known_event('{"type": "text", "delta": "a", "new": 1}') == TextEvent(delta="a")


@pytest.mark.parametrize(
    ("module", "too_heavy"),
    [("odel.client", {"numpy", "torch", "fastapi", "PIL"}), ("odel.cli", {"httpx", "pydantic", "prompt_toolkit"})],
)
def test_imports_stay_light(module, too_heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not too_heavy & set(loaded.split())
