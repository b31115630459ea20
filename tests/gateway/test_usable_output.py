"""Replies that a program reads or a person sends on, and the sources that come with a reply."""

import json

import pydantic
import pytest
from typer.testing import CliRunner

from odel.cli import app
from odel.client import Odel
from tests.support.servers import error_of
from tests.support.stack import notice_codes, of_type

INVOICE = "The boiler invoice comes to a total of 576.00 euros."
ATTACHED = [("invoice.txt", INVOICE.encode())]
TOTAL = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}


class Invoice(pydantic.BaseModel):
    total: float


def ask(stack, *words):
    return CliRunner().invoke(app, ["ask", *map(str, words), "--url", stack.http.url])


def held_to_the_total(stack):
    return json.loads(stack.llm.generations[-1].schema)["required"] == ["total"] and INVOICE in stack.llm.prompts[-1]


def test_a_schema_works_with_an_attachment_a_collection_and_a_retry(stack):
    stack.add_documents("bills", boiler=INVOICE)
    with Odel(stack.http.url) as odel:
        for fields in ({"files": ATTACHED, "schema": Invoice}, {"collections": ["bills"], "schema": TOTAL}):
            stack.llm.will_reply('{"total": 576.00}')
            done = odel.chat("Boiler invoice total?", **fields)
            assert (done.text, done.notices, done.sources[0].text) == ('{"total": 576.00}', [], INVOICE)
            assert held_to_the_total(stack)
        stack.llm.will_reply('{"total": 576}')
        assert list(odel.retry(done.conversation_id))[-1].text == '{"total": 576}'
        assert held_to_the_total(stack)


def test_a_schema_on_v1_reads_the_documents_and_is_still_answered_without_rag(stack):
    stack.add_documents(boiler=INVOICE)
    stack.llm.will_reply('{"total": 576.00}')
    body = {
        "messages": [{"role": "user", "content": "Boiler invoice total?"}],
        "response_format": {"type": "json_schema", "json_schema": {"schema": TOTAL}},
    }
    answer = stack.http.post("/v1/chat/completions", json=body).json()
    assert answer["choices"][0]["message"]["content"] == '{"total": 576.00}'
    assert (held_to_the_total(stack), answer["odel"]["sources"][0]["title"]) == (True, "boiler")
    stack.servers["rag"].stop()
    stack.llm.will_reply('{"total": 0}')
    answer = stack.http.post("/v1/chat/completions", json=body).raise_for_status().json()
    assert answer["choices"][0]["message"]["content"] == '{"total": 0}'
    assert (notice_codes(answer["odel"]), answer["odel"]["sources"]) == (["service_unavailable"], [])


def test_a_schema_on_chat_fails_when_the_search_does(stack):
    stack.add_documents(boiler=INVOICE)
    stack.servers["rag"].stop()
    done = stack.chat("Boiler invoice total?", schema=json.dumps(TOTAL))
    assert (done["status"], done["text"], done["error"]["code"]) == ("failed", "", "service_unavailable")


def test_a_schema_that_cannot_be_used_is_refused_before_the_stream(stack):
    for fields, status, param in [
        ({"schema": "{total"}, 422, "schema"),
        ({"schema": [1]}, 422, "schema"),
        ({"schema": {"type": "money"}}, 422, "schema"),
        ({"schema": {"description": "x" * 40_000}}, 413, "schema"),
        ({"schema": TOTAL, "tools": ["calculate"]}, 422, "tools"),
    ]:
        assert error_of(stack.refusal("Total?", **fields), status)["param"] == param
    assert stack.chat("Total?", ATTACHED, schema="")["text"] == "Fine."


def test_no_values_are_made_up_for_a_file_that_cannot_be_read(stack):
    done = stack.chat("Total?", [("invoice.pdf", b"%PDF-1.4 torn")], schema=json.dumps(TOTAL))
    assert (done["status"], done["text"], stack.llm.prompts) == ("failed", "", [])
    assert "invoice.pdf" in done["error"]["message"]


@pytest.mark.parametrize(
    ("message", "reply", "fields", "citations"),
    [
        ("Return only JSON", '{\n  "total": 576.00\n}', {}, 0),
        ("Draft an e-mail about it", INVOICE, {}, 1),
        ("Tell Ann about it", f"Hello Ann,\n\n{INVOICE}\n\nBest,\nBo", {}, 1),
        ("Total?", INVOICE, {"citations": False}, 1),
    ],
)
def test_text_that_is_to_be_used_has_no_marks_and_its_citations_are_listed(stack, message, reply, fields, citations):
    stack.llm.will_reply(reply)
    done = stack.chat(message, ATTACHED, **fields)
    assert (done["text"], notice_codes(done), len(done["sources"])) == (reply, [], 1)
    assert [(each["source"], each["sentence"]) for each in done["citations"]] == [(1, INVOICE[:-1])] * citations


def test_a_list_whose_items_end_in_commas_is_no_letter(stack):
    stack.llm.will_reply(f"It is for\n- the parts,\n2. the work,\n- and tax.\n\n{INVOICE}")
    assert stack.chat("Total?", ATTACHED)["text"].endswith("576.00 euros [1].")


def test_only_the_passages_that_the_reply_used_are_its_sources(stack):
    stack.add_documents(a="The boiler warranty lasts five years.", b="The boiler warranty excludes frost.")
    for reply, used in [("It excludes frost.", ["b"]), ("The capital of France is Paris.", []), ("Yes.", ["a", "b"])]:
        stack.llm.will_reply(reply)
        events = stack.events("boiler warranty?", conversation_id="c")
        stored = stack.http.get("/conversations/c").json()["messages"][-1]["sources"]
        assert len(of_type(events, "sources")[0]["sources"]) == 2
        assert (sorted(source["title"] for source in stored), stored) == (used, events[-1]["sources"])


def test_erasing_a_file_reaches_passages_that_a_reply_did_not_use(stack):
    (file,) = stack.events("Keep", ATTACHED, conversation_id="c")[0]["attachments"]
    stack.llm.will_reply("Penguins swim.")
    start, *_, done = stack.events("Boiler invoice?", conversation_id="c")
    assert (done["sources"], "576.00" in stack.http.get(start["events_url"]).text) == ([], True)
    stack.http.delete(f"/files/{file['id']}").raise_for_status()
    stack.chat("And now?", conversation_id="c")
    assert "576.00" not in stack.http.get(start["events_url"]).text + stack.llm.prompts[-1]


def test_ask_takes_a_schema_inline_or_from_a_file(stack, tmp_path):
    stack.add_documents("bills", boiler=INVOICE)
    (tmp_path / "total.json").write_text(json.dumps(TOTAL, indent=2), encoding="utf-16")
    for schema in (json.dumps(TOTAL), tmp_path / "total.json"):
        stack.llm.will_reply('{"total": 576.00}')
        result = ask(stack, "Boiler invoice total?", "-c", "bills", "--schema", schema)
        assert (result.exit_code, json.loads(result.stdout), held_to_the_total(stack)) == (0, {"total": 576}, True)
    stack.llm.will_reply('{"total": 576.00}')
    assert ask(stack, "Total?", "--schema", json.dumps(TOTAL), "--max-tokens", 3).exit_code == 1
    assert "The schema is no JSON" in ask(stack, "Total?", "--schema", "{total").stderr


def test_ask_takes_collections_tools_and_sampling_options(stack):
    stack.add_documents(boiler=INVOICE)
    stack.llm.will_reply(INVOICE)
    options = ["--temperature", 0.9, "--top-p", 0.5, "--repeat-penalty", 1.2, "--max-tokens", 99, "--seed", 4]
    result = ask(stack, "Boiler invoice?", "--no-citations", "-t", "calculate", *options)
    asked = stack.llm.generations[0]
    assert (result.stdout, result.stderr) == (f"{INVOICE}\n", "[1] boiler\n")
    assert (asked.temperature, asked.top_p, asked.repeat_penalty, asked.max_tokens, asked.seed) == (
        0.9,
        0.5,
        1.2,
        99,
        4,
    )
    stack.llm.will_choose("generate_image", prompt="a fox")
    done = json.loads(ask(stack, "Draw the boiler invoice", "--json", "--no-tools", "--no-documents").stdout)
    assert (done["sources"], done["tool_calls"]) == ([], [])
    assert "no tool 'fly'" in ask(stack, "Hi", "-t", "fly").stderr
    assert ask(stack, "Hi", "-t", "calculate", "--no-tools").exit_code == 2
