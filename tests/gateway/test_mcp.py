import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.servers import free_ports, wait_until
from tests.support.stack import notice_codes, of_type

COMMAND = [sys.executable, "-P", str(Path(__file__).parents[1] / "support" / "mcp_server.py")]


def stock(stack, item):
    stack.llm.will_choose("stock", item=item)
    (result,) = of_type(stack.events("How many?"), "tool_result")
    return result["ok"], result["content"]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_stdio_server_is_called_restarted_after_a_crash_and_stopped_with_the_gateway(stack, monkeypatch):
    monkeypatch.setenv("WHERE", "Oslo")
    stack.install(odel=f'[mcp.shop]\ncommand = {json.dumps(COMMAND)}\nenv.SITE = "${{WHERE}}"')
    assert stock(stack, "bolts") == (True, "5 of bolts in Oslo")
    assert not stock(stack, "ghost")[0]
    stack.llm.will_choose("papers", item="bolts")
    (papers,) = of_type(stack.events("How are they kept?"), "tool_result")
    assert papers["content"] == "Keep bolts dry.\na,1\n(image/png content, left out)\nManual: file:///d.pdf"
    assert "broke off" in stock(stack, "crash")[1]
    assert stock(stack, "nuts") == (True, "4 of nuts in Oslo")
    stack.http.stop()
    assert not [child for child in psutil.Process().children() if COMMAND[-1] in child.cmdline()]


def test_an_http_server_costs_a_notice_until_it_is_up(stack):
    (port,) = free_ports(1)
    stack.install(odel=f'tools = []\n[mcp.shop]\nurl = "http://127.0.0.1:{port}/mcp"\ntools = "stock"')
    done = stack.chat("Hello")
    assert (done["text"], notice_codes(done)) == ("Fine.", ["tool_unavailable"])
    with subprocess.Popen([*COMMAND, str(port)]) as server:
        try:
            wait_until(lambda: listens(port), 60)
            assert stock(stack, "bolts") == (True, "5 of bolts in the warehouse")
            assert stack.http.get("/agents").json()["data"][0]["tools"] == ["stock"]
        finally:
            server.kill()
    assert not stock(stack, "bolts")[0]
