"""A reply's sentences are checked by rag as they are written."""

import pytest

from odel_gateway.settings import UpstreamSettings
from odel_rag.checking.checker import Checker
from tests.support.scripted import Pause, WordEncoders
from tests.support.servers import events_of
from tests.support.stack import notice_codes

RULES = "House rules for tenants. Pets are not allowed. The rent is 900 euros a month."


def test_a_contradicted_sentence_is_named_and_a_backed_one_carries_its_words(stack):
    stack.add_documents(rules=RULES)
    stack.llm.will_reply("Pets are allowed [1]. The rent is €900 a month. The rent is 90 euros a month.")
    done = stack.chat("House rules?")
    assert done["text"] == "Pets are allowed. The rent is €900 a month [1]. The rent is 90 euros a month."
    assert [(each["sentence"], each["quote"]) for each in done["citations"]] == [
        ("The rent is €900 a month", "The rent is 900 euros a month.")
    ]
    assert [(notice["code"], notice["message"]) for notice in done["notices"]] == [
        ("sentence_contradicted", f'The reply says "{said}", but source 1 (rules) seems to say otherwise.')
        for said in ("Pets are allowed", "The rent is 90 euros a month")
    ]


def test_a_sentence_is_cited_while_the_next_is_written_and_a_lost_rag_costs_only_citations(stack):
    stack.add_documents(rules=RULES)
    stack.llm.will_reply("Pets are not allowed. The rent", pause := Pause(), " is 900 euros a month. Really.")
    with stack.open_chat("House rules?") as response:
        events = events_of(response)
        assert next(event for event in events if event["type"] == "citation")["quote"] == "Pets are not allowed."
        stack.servers["rag"].stop()
        pause.set()
        *_, done = events
    assert done["text"] == "Pets are not allowed [1]. The rent is 900 euros a month. Really."
    assert (done["status"], notice_codes(done)) == ("completed", ["citations_unchecked"])


def test_a_capable_models_own_citations_are_kept_when_they_pass(native):
    upstreams = {name: UpstreamSettings(url=url) for name, url in native.urls.items()}
    native.restart_gateway(upstreams=upstreams | {"llm": UpstreamSettings(url=native.urls["llm"], checks=False)})
    native.add_documents(a=RULES, b="House rules, the short form. Pets are not allowed.")
    native.llm.will_reply("Pets are not allowed [2]. Pets are not allowed[1][2]. The rent is 900 euros [1, 2].")
    done = native.chat("House rules?")
    (rent,) = [source["number"] for source in done["sources"] if source["title"] == "a"]
    assert f"[{rent}] (a)\n{RULES}" in native.llm.prompts[0]
    assert done["text"] == f"Pets are not allowed [2]. Pets are not allowed [1] [2]. The rent is 900 euros [{rent}]."


@pytest.mark.parametrize(
    ("reply", "notices"),
    [
        ("Yes.", []),
        ("Nein, Haustiere sind leider nicht erlaubt.", ["citations_unchecked"]),
        ("Pets must stay outside, say the rules for tenants.", ["reply_unsupported"]),
    ],
)
def test_an_answer_that_may_be_right_is_not_disowned(stack, reply, notices):
    stack.add_documents(rules=RULES)
    stack.llm.will_choose("search_documents", query="pets allowed")
    stack.llm.will_reply(reply)
    done = stack.chat("What do my files say of dogs?")
    assert (done["text"], notice_codes(done), len(done["sources"])) == (reply, notices, 1)


def test_without_the_model_only_a_passages_very_words_are_cited(stack):
    stack.library.checker = Checker(WordEncoders())
    stack.add_documents(rules=RULES)
    stack.llm.will_reply("Pets are not allowed. Pets are not welcome.")
    done = stack.chat("House rules?")
    assert done["text"] == "Pets are not allowed [1]. Pets are not welcome."
    assert notice_codes(done) == ["citations_unchecked"]


def test_erasing_a_file_erases_the_words_that_citations_quote(stack):
    stack.llm.will_reply("The rent is €900 a month.")
    start, *_, done = stack.events("Rent?", [("rules.txt", RULES.encode())])
    assert "900 euros" in done["citations"][0]["quote"]
    stack.http.delete(f"/files/{start['attachments'][0]['id']}").raise_for_status()
    assert "900 euros" not in stack.http.get(start["events_url"]).text
