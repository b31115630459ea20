import pytest
from typer.testing import CliRunner

from odel.cli import app
from odel.client import Odel
from odel.wire.events import ApprovalNeededEvent
from tests.client.office import furnish, sent, will_mail
from tests.client.screen import PROMPT_IS_READY, on_a_terminal
from tests.support.scripted import Pause

QUESTION = "Run it? [y/N]"


def answer(screen, keys):
    """Returns what was shown before the question."""
    screen.expect_exact(QUESTION)
    shown = screen.before
    screen.send(keys)
    return shown


def waiting_call(odel):
    turn = odel.conversation("c").active_turn
    return next(event for event in odel.follow(turn.id) if isinstance(event, ApprovalNeededEvent))


def test_chat_asks_about_each_call_and_only_a_yes_runs_it(office, tmp_path):
    with on_a_terminal(office, tmp_path, "chat") as chat:
        will_mail(office, "ann", "bob", "cy", text="x" * 500 + "\x1b[2J\x9b\u202e\né")
        chat.enter("Mail them", "mail needs your approval within 120 s.")
        # The second yes is typed before the second question is shown.
        shown = answer(chat, "Y\ry\r")
        assert f'text: "{"x" * 500}\\u001b[2J\\x9b\\u202e\\né"' in shown
        for keys in ("\r", "\x04"):
            chat.expect_exact("mail needs your approval")
            answer(chat, keys)
        chat.expect_exact("It was declined.")
        assert [f'to: "{name}"' in shown for name in sent(office)] == [True]


def test_what_was_typed_during_the_reply_approves_nothing(office, tmp_path):
    with on_a_terminal(office, tmp_path, "chat") as chat:
        office.llm.will_reply(pause := Pause(), '<tool_call>\n{"name": "mail", "arguments": {"to": "a"}}\n</tool_call>')
        chat.enter("Mail her", "Thinking")
        chat.send("yes\r")
        chat.expect_exact("yes")
        pause.set()
        answer(chat, "n\r")
        chat.expect_exact("It was declined.")
    assert sent(office) == []


def test_chat_stops_asking_when_the_call_no_longer_waits(office, tmp_path):
    with on_a_terminal(office, tmp_path, "chat --conversation c") as chat, Odel(office.http.url) as odel:
        will_mail(office, "ann")
        chat.enter("Mail her", QUESTION)
        call = waiting_call(odel)
        odel.approve(call.turn_id, call.call_id)
        chat.expect_exact("Approved elsewhere.")
        chat.expect_exact("Fine.")
        will_mail(office, "bob")
        chat.enter("Mail him", QUESTION)
        odel.cancel(waiting_call(odel).turn_id)
        chat.expect_exact("The turn has ended.")
        will_mail(office, "cy")
        chat.enter("Mail Cy", QUESTION)
        chat.send("\x03")
        chat.expect_exact("Stopped.")
        chat.enter("Hello", "Fine.")
    assert sent(office) == ["ann"]


def test_chat_stops_asking_when_the_time_runs_out(native, tmp_path):
    will_mail(furnish(native, approval_timeout_s=0.5), "ann")
    with on_a_terminal(native, tmp_path, "chat") as chat:
        chat.enter("Mail her", "the time ran out.")
        chat.expect_exact("Nobody approved it")
        chat.expect_exact(PROMPT_IS_READY)


@pytest.mark.parametrize("redirection", ["", "< memo"])
def test_ask_asks_on_the_terminal_and_keeps_standard_output_clean(office, tmp_path, redirection):
    (tmp_path / "memo").write_text("no\n")
    will_mail(office, "ann")
    with on_a_terminal(office, tmp_path, f"ask Mail her > out {redirection}") as ask:
        assert 'to: "ann"' in answer(ask, "y\r")
        assert (ask.exit_code(), (tmp_path / "out").read_text(), sent(office)) == (0, "Fine.\n", ["ann"])


def test_ask_in_the_background_declines(office, tmp_path):
    will_mail(office, "ann")
    with on_a_terminal(office, tmp_path, "ask Mail her", shell="set -m; {} & wait $!") as ask:
        ask.expect_exact("no terminal to ask on")
        assert (ask.exit_code(), sent(office)) == (0, [])


def test_ask_without_a_terminal_declines_at_once_and_says_so(office):
    will_mail(office, "ann")
    result = CliRunner().invoke(app, ["ask", "Mail her", "--url", office.http.url], input="y\n")
    assert (result.exit_code, result.stdout, sent(office)) == (0, "I did not run mail. It was declined.\n", [])
    assert result.stderr.startswith("mail needs approval, and there is no terminal to ask on, so it is declined.\n")
