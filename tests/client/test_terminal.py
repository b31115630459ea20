"""`odel ask` through pipes, and `odel chat` on a pseudo-terminal."""

import json
import os
import subprocess
import sys
import termios

import pexpect.fdpexpect
import pytest
from typer.testing import CliRunner

from odel.cli import app
from tests.support import samples
from tests.support.scripted import Pause

# Not pexpect.spawn, which runs Python in a fork of this process, among native libraries that do not survive one.
CHAT_ON_A_TERMINAL = """
import os, signal, sys
os.login_tty(0)
signal.signal(signal.SIGINT, signal.SIG_DFL)  # A run in the background would pass on its deafness to Ctrl-C.
os.execv(sys.executable, [sys.executable, "-m", "odel", "chat"])
"""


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


def test_a_chat(stack, tmp_path):
    (tmp_path / "my cat.png").write_bytes(samples.picture())
    environment = os.environ | {"ODEL_URL": stack.http.url, "XDG_STATE_HOME": str(tmp_path), "TERM": "xterm"}
    environment["PROMPT_TOOLKIT_NO_CPR"] = "1"
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, "-c", CHAT_ON_A_TERMINAL]
    process = subprocess.Popen(command, stdin=theirs, cwd=tmp_path, env=environment)
    os.close(theirs)
    chat = pexpect.fdpexpect.fdspawn(ours, encoding="utf-8", timeout=60, use_poll=True)

    def enter(line, expected):
        chat.expect_exact("\x1b[?2004h")  # The prompt has taken over the terminal.
        chat.send(line + "\r")
        chat.expect_exact(expected)

    stack.llm.will_reply("A **cat** <b>\x1b[2J.")
    enter("<img>'my cat.png'<img> What?", "\x1b[1mcat\x1b[0m <b> [2J.")
    stack.llm.will_reply("Once", pause := Pause(), " upon")
    enter("A story", "Once")
    chat.send("\x03")
    chat.expect_exact("Stopped.")
    assert pause.abandoned.wait(20)
    enter("/undo", "forgotten")
    enter("/attach my\\ cat.png", "Attached: my cat.png")
    enter("/model big", "Choose from default")
    enter("And this?", "Fine.")
    assert ("What?" in stack.llm.prompts[-1], "A story" in stack.llm.prompts[-1], len(stack.vision.seen)) == (
        True,
        False,
        2,
    )
    enter("/clear", "new conversation")
    stack.llm.will_choose("generate_image", prompt="a fox")
    enter("Draw", "Saved a-fox")
    enter("/quit", "\n")
    chat.expect(pexpect.EOF)
    assert (process.wait(), len(list(tmp_path.glob("a-fox-*.png")))) == (0, 1)
    assert len(stack.http.get("/conversations").json()["data"]) == 2
