"""Odel as a stranger gets it: outside the checkout, with no constraints, and with no model downloaded or converted.

Each case installs the newest libraries that the package admits. Only uv's cache of packages is reused.
"""

import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import uv

from odel.services import DEFAULT_PORTS, env_prefix
from tests.support.servers import Command, free_ports

pytestmark = pytest.mark.timeout(3600)

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def as_wheel(folder):
    run(uv.find_uv_bin(), "build", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl")).as_uri()


def as_git_url(folder):
    """It holds what has been committed."""
    run("git", "clone", ROOT, folder, cwd=ROOT)
    return f"git+{folder.as_uri()}"


# The tiny profile has no model that draws. Both sources bring the same libraries, so one of them starts the rest.
@pytest.mark.parametrize(
    ("source", "services"), [(as_git_url, "llm"), (as_wheel, "llm,vision,tts,stt,rag")], ids=["git", "wheel"]
)
def test_odel_up_answers_on_the_fast_engine(source, services, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    python = tmp_path / "venv/bin/python"
    run(uv.find_uv_bin(), "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    requirement = f"odel[all] @ {source(tmp_path / 'source')}"
    run(uv.find_uv_bin(), "pip", "install", "--python", python, requirement, cwd=tmp_path)
    assert run(python, "-c", "import odel_llm; print(odel_llm.__file__)", cwd=tmp_path).startswith(str(tmp_path))

    ports = dict(zip((f"{env_prefix(name)}PORT" for name in DEFAULT_PORTS), free_ports(7), strict=True))
    caches = {"ODEL_CACHE_DIR": tmp_path / "cache", "HF_HUB_CACHE": tmp_path / "hub"}
    settings = {"ODEL_SERVICES": services, **caches, **ports}
    with (
        Command(tmp_path / "run", "up", python=python, **settings) as odel,
        httpx.Client(base_url=f"http://127.0.0.1:{ports['ODEL_PORT']}", timeout=300, trust_env=False) as gateway,
    ):
        odel.wait_for("Odel is ready", timeout=2400)
        health = gateway.get("/health").json()
        question = {"message": "What is the capital of France?", "temperature": 0, "max_tokens": 20, "tools": ""}
        answer = gateway.post("/chat", data=question | {"stream": False}).json()
    print(run(uv.find_uv_bin(), "pip", "freeze", "--python", python, cwd=tmp_path), odel.output, answer["text"])
    assert (health["status"], health["services"]["llm"]["device"]) == ("ready", "cpu (OpenVINO int8)"), health
    assert (answer["status"], "Paris" in answer["text"]) == ("completed", True), answer
    assert "Traceback" not in odel.output
