"""The ways in which files and links reach the readers."""

import pytest
from fastapi import FastAPI, Response

from benchmarks.reading.inputs import as_bytes, epub, opendocument, rtf
from odel.data_urls import encode_data_url
from odel.errors import Busy
from tests.support import samples
from tests.support.outlook import compound, message
from tests.support.servers import Served
from tests.support.stack import notice_codes

RECEIPT = samples.encoded(samples.paper("Corner Shop", ["Total", "17.45"]))


def prompt(stack):
    return stack.llm.prompts[-1]


@pytest.fixture
def site():
    app = FastAPI()
    app.get("/fees")(lambda: Response("<!doctype html><p>The fee is <s>40</s>55 euros."))
    app.get("/list.csv")(lambda: Response("part;fee\nbolt;7"))
    with Served(app) as server:
        yield server


def test_attachments_of_each_container_are_read(stack):
    files = {
        "a": opendocument("text", "<p>Apples</p>"),
        "b": epub(["Beans"]),
        "c": as_bytes(rtf("Corn")),
        "d": compound(message({0x1000: "Dates"})),
    }
    stack.chat("What is there?", files=files.items())
    assert all(word in prompt(stack) for word in ("Apples", "Beans", "Corn", "Dates"))


@pytest.mark.models
def test_the_text_of_an_attached_photo_reaches_the_model_and_its_follow_ups(stack):
    done = stack.chat("What is the total?", files=[("receipt.jpg", RECEIPT)])
    assert "Total | 17.45" in prompt(stack)
    stack.chat("And the shop?", conversation_id=done["conversation_id"])
    assert "Corner Shop" in prompt(stack)


def test_v1_reads_a_photo_once_for_all_of_its_turns(stack, monkeypatch):
    read = []
    monkeypatch.setattr("odel_rag.app._text_in", lambda *picture: read.append(picture) or "Total 17.45")
    photo = {"type": "image_url", "image_url": {"url": encode_data_url(RECEIPT, "image/jpeg")}}
    messages = [{"role": "user", "content": [photo]}, {"role": "assistant", "content": "A receipt."}]
    for count in (1, 3):
        body = {"model": "odel", "messages": [*messages, {"role": "user", "content": "Total?"}][:count]}
        stack.http.post("/v1/chat/completions", json=body).raise_for_status()
        assert "Total 17.45" in prompt(stack)
    assert len(read) == 1


def test_a_photo_is_still_looked_at_when_its_text_cannot_be_read_or_is_too_long(stack, monkeypatch):
    def busy(*_):
        raise Busy("Later.")

    monkeypatch.setattr("odel_rag.app._text_in", busy)
    done = stack.chat("Total?", files=[("it.jpg", RECEIPT)])
    assert (done["text"], notice_codes(done)) == ("Fine.", ["text_not_read"])
    monkeypatch.setattr("odel_rag.app._text_in", lambda *_: "Coffee 3.20 " * 3000 + "Total 17.45")
    assert notice_codes(stack.chat("Total?", files=[("it.jpg", RECEIPT)])) == ["document_partly_read"]
    assert "Total 17.45" in prompt(stack)


def test_links_are_added_under_their_addresses_and_a_dead_one_is_named(stack, site):
    links = [f"{site.url}/{path}" for path in ("fees", "list.csv?v=2", "gone")]
    refused = stack.http.post("/collections/a/links", data={"links": links[0]})
    assert (refused.status_code, refused.json()["errors"][0]["code"]) == (422, "url_not_public")

    stack.restart_gateway(fetch_networks="127.0.0.1/32")
    result = stack.http.post("/collections/a/links", json={"links": links}).json()
    assert [(error["name"], error["code"]) for error in result["errors"]] == [(links[2], "fetch_failed")]
    found = stack.http.post("/collections/a/search", json={"query": "fee"}).json()["results"]
    assert {source["document_id"]: source["text"] for source in found} == {
        links[0]: "The fee is 55 euros.",
        links[1]: "part | fee\nbolt | 7",
    }
