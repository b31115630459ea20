"""schemathesis, against each real server with scripted models."""

import subprocess
import sys
from pathlib import Path

import pytest

from odel.errors import InvalidInput
from odel.services import GATEWAY, SERVICES
from odel_gateway.fetching.fetcher import Fetcher


@pytest.mark.parametrize("name", [GATEWAY, *SERVICES])
def test_no_request_ends_in_a_500(stack, tmp_path, name, caplog, monkeypatch):
    async def fetch_nothing(self, url):
        raise InvalidInput("A generated link could lead anywhere.")

    monkeypatch.setattr(Fetcher, "fetch", fetch_nothing)
    stack.install(board='prompt = "{{ note }}"\ninputs.note = {}')
    stack.add_documents(note="Some words.")
    stack.chat("hi", conversation_id="0")
    (tmp_path / "schemathesis.toml").write_text(
        """
        [checks]
        enabled = false
        not_a_server_error = { enabled = true, expected-statuses = ["2xx", "3xx", "4xx", "502"] }
        """
    )
    url = (stack.http if name == GATEWAY else stack.servers[name]).url
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", "--seed", "0"]
    result = subprocess.run([*command, "--max-examples", "40"], cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout[-400:])
    assert result.returncode == 0, result.stdout
    # One inside a stream has no status to show it.
    assert "Unexpected error" not in caplog.text
