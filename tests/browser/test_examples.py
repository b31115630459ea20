"""Each example as its first line says to run it. Gradio and Streamlit get an environment of their own."""

import contextlib
import functools
import os
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import uv
from playwright.sync_api import expect

from tests.client.office import furnish
from tests.support.servers import answers, free_ports, wait_until

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Their pins conflict with those of Odel's services."""
    folder, program = tmp_path_factory.mktemp("examples"), uv.find_uv_bin()
    subprocess.run([program, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [program, "pip", "install", "--quiet", "--python", folder, "gradio>=6", "streamlit>=1.50", ROOT], check=True
    )
    return folder / "bin"


@contextlib.contextmanager
def running(stack, *command):
    (port,) = free_ports(1)
    environment = {"ODEL_URL": stack.http.url, "GRADIO_SERVER_PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False"}
    environment |= {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_ADDRESS": "127.0.0.1"}
    environment |= {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false"}
    with subprocess.Popen(command, cwd=ROOT / "examples", env=os.environ | environment) as process:
        try:
            wait_until(lambda: process.poll() is not None or answers(f"http://127.0.0.1:{port}"), 180)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def tab(tab):
    """These pages would fetch fonts and scripts from elsewhere."""
    tab.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    return tab


def expect_a_call_to_be_declined(tab, stack, box):
    stack.llm.will_choose("mail", to="ann")
    box.fill("Mail ann")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("I did not run mail. It was declined.").first).to_be_visible()


@pytest.mark.slow
def test_gradio_remembers_and_forgets_on_undo_and_clear_and_declines_a_call(tab, stack, programs):
    def ask(text):
        stack.llm.will_reply(f"Heard {text}.")
        tab.get_by_test_id("textbox").fill(text)
        tab.keyboard.press("Enter")
        expect(tab.get_by_test_id("bot").last).to_contain_text(f"Heard {text}.")
        expect(tab.get_by_role("button", name="Undo")).to_be_visible()
        return [word for word in ("apple", "pear", "plum", "fig") if word in stack.llm.prompts[-1]]

    with running(furnish(stack), programs / "python", "gradio_chat.py") as url:
        tab.goto(url)
        expect(tab.get_by_label("Model")).to_have_value("default")
        assert [ask("apple"), ask("pear")] == [["apple"], ["apple", "pear"]]
        tab.get_by_role("button", name="Undo").click()
        expect(tab.get_by_test_id("textbox")).to_have_value("pear")
        assert ask("plum") == ["apple", "plum"]
        tab.get_by_role("button", name="Clear").click()
        expect(tab.get_by_test_id("bot")).to_have_count(0)
        assert ask("fig") == ["fig"]
        expect_a_call_to_be_declined(tab, stack, tab.get_by_test_id("textbox"))


@pytest.mark.slow
def test_streamlit_remembers_across_a_reload_and_declines_a_call(tab, stack, programs):
    with running(furnish(stack), programs / "streamlit", "run", "streamlit_chat.py") as url:
        tab.goto(url)
        for text in ("apple", "pear"):
            stack.llm.will_reply(f"Heard {text}.")
            tab.get_by_placeholder("Message Odel").fill(text)
            tab.keyboard.press("Enter")
            expect(tab.get_by_text(f"Heard {text}.")).to_be_visible()
            tab.reload()
            expect(tab.get_by_text("Heard apple.")).to_be_visible()
        expect_a_call_to_be_declined(tab, stack, tab.get_by_placeholder("Message Odel"))
    assert "apple" in stack.llm.prompts[1]


def test_a_plain_page_on_another_origin_follows_the_events_and_declines_a_call(tab, stack):
    furnish(stack)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=ROOT / "examples")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{server.server_port}/event_source.html?odel={stack.http.url}")
        tab.get_by_label("Message").fill("hi")
        tab.keyboard.press("Enter")
        expect(tab.locator("#reply")).to_have_text("Fine.")
        expect_a_call_to_be_declined(tab, stack, tab.get_by_label("Message"))
        server.shutdown()
