"""`odel ask` through pipes, and `odel chat` on a pseudo-terminal."""

import json
from zoneinfo import ZoneInfoNotFoundError

import pytest
import tzlocal
from typer.testing import CliRunner

from odel.cli import app
from tests.client.office import furnish
from tests.client.screen import on_a_terminal
from tests.support import samples
from tests.support.scripted import Pause


@pytest.fixture
def ask(stack):
    return lambda *words, **options: CliRunner().invoke(
        app, ["ask", *map(str, words), "--url", stack.http.url], **options
    )


def test_standard_output_holds_the_answer_alone(ask, stack):
    stack.add_documents(boiler="The boiler warranty lasts seven years.")
    stack.llm.will_reply("The warranty lasts seven years.")
    result = ask("Which", "boiler", "warranty?", input="\ufeffboiler\r\nwarranty\r\n")
    assert (result.exit_code, result.stdout, result.stderr) == (
        0,
        "The warranty lasts seven years [1].\n",
        "[1] boiler\n",
    )
    assert "boiler\nwarranty\n\nWhich boiler warranty?" in stack.llm.prompts[0]


def test_a_piped_picture_and_json(ask, stack):
    assert json.loads(ask("What?", "--json", input=samples.picture()).stdout)["text"] == "Fine."
    assert stack.vision.seen[0][1][0].width == 40


def test_exit_codes(ask, stack, tmp_path):
    stack.llm.will_choose("generate_image", prompt="a ../fox")
    assert ask("Draw", "-o", tmp_path / "out").exit_code == 0
    assert [file.read_bytes() for file in tmp_path.glob("out/a-fox-*.png")] == [samples.picture()]
    refused = ask("--json")
    assert (refused.exit_code, json.loads(refused.stdout)["error"]["code"]) == (1, "empty_turn")
    stack.llm.will_reply("Half", RuntimeError("boom"))
    assert (ask("hi").exit_code, ask("hi", "-f", tmp_path / "nowhere").exit_code) == (1, 1)
    stack.servers["imagegen"].stop()
    stack.llm.will_choose("generate_image", prompt="a fox")
    assert ask("Draw").exit_code == 3


def test_reasoning_stays_out_and_further_passages_are_listed(native):
    furnish(native, reasons=True)
    native.add_documents(boiler="The boiler warranty lasts seven years.", roof="The roof was tiled during spring.")
    calls = [("search_documents", {"query": "roof tiled"}), ("calculate", {"expression": "6 * 7"})]
    native.llm.will_call(*calls, saying="<think>Hm.</think>The boiler warranty lasts seven years.")
    native.llm.will_reply("<think>So.</think>The roof was tiled during spring.")
    result = CliRunner().invoke(app, ["ask", "Boiler warranty?", "--url", native.http.url])
    assert (" ".join(result.stdout.split()), result.stderr) == (
        "The boiler warranty lasts seven years [1]. The roof was tiled during spring [2].",
        "[1] boiler\n[2] roof\n",
    )


def test_the_time_zone_is_sent_and_an_unknown_one_blocks_nothing(office, monkeypatch):
    def time_in(zone):
        monkeypatch.setattr(tzlocal, "get_localzone_name", zone)
        office.llm.will_call(("calculate", {"expression": "now"}))
        assert CliRunner().invoke(app, ["ask", "Now?", "--conversation", "c", "--url", office.http.url]).exit_code == 0
        return office.http.get("/conversations/c").json()["messages"][-1]["tool_calls"][0]["content"]

    def unnamed():
        raise ZoneInfoNotFoundError

    furnish(office, time_zone="America/Lima")
    assert "Asia/Tokyo" in time_in(lambda: "Asia/Tokyo")
    assert "America/Lima" in time_in(lambda: "Mars/Olympus")
    assert "America/Lima" in time_in(unnamed)


def test_a_chat(stack, tmp_path):
    (tmp_path / "my cat.png").write_bytes(samples.picture())
    with on_a_terminal(stack, tmp_path, "chat") as chat:
        stack.llm.will_reply("A **cat** <b>\x1b[2J.")
        chat.enter("<img>'my cat.png'<img> What?", "\x1b[1mcat\x1b[0m <b> [2J.")
        stack.llm.will_reply("Once", pause := Pause(), " upon")
        chat.enter("A story", "Once")
        chat.send("\x03")
        chat.expect_exact("Stopped.")
        assert pause.abandoned.wait(20)
        chat.enter("/undo", "forgotten")
        chat.enter("/attach my\\ cat.png", "Attached: my cat.png")
        chat.enter("/model big", "Choose from default")
        chat.enter("And this?", "Fine.")
        assert ("What?" in stack.llm.prompts[-1], "A story" in stack.llm.prompts[-1], len(stack.vision.seen)) == (
            True,
            False,
            2,
        )
        chat.enter("/clear", "new conversation")
        stack.llm.will_choose("generate_image", prompt="a fox")
        chat.enter("Draw", "Saved a-fox")
        chat.enter("/quit", "\n")
        assert (chat.exit_code(), len(list(tmp_path.glob("a-fox-*.png")))) == (0, 1)
        assert len(stack.http.get("/conversations").json()["data"]) == 2
