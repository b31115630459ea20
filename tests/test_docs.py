"""The examples in the docs, run against a gateway with scripted models."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from odel_gateway.roster.format import AgentFile
from tests.support import samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands(page):
    """Those that call a running Odel and then end, without what they are piped to."""
    lines = [line.removeprefix("$ ") for block in blocks(page, "sh", "console") for line in block.splitlines()]
    return [
        line.rstrip(" |") for line in lines if line.startswith(("curl", "odel ask", "odel docs")) and line[-1] != "&"
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) or blocks(page, "python")], ids=lambda page: page.name
)
def test_examples_run(page, stack, tmp_path):
    lease = "The lease ends in May."
    files = dict.fromkeys(["photo.jpg", "cat.png", "frame.jpg"], samples.picture())
    files |= {"talk.wav": samples.silence(), "lease.pdf": samples.pdf(lease)}
    (tmp_path / "Papers").mkdir()
    for name, data in (files | dict.fromkeys(["lease.md", "Papers/lease.txt"], lease.encode())).items():
        (tmp_path / name).write_bytes(data)
    stack.restart_gateway(agents_dir=ROOT / "agents", fetch_networks="127.0.0.1")
    picture = stack.http.post("/files", files={"file": samples.picture()}).json()["url"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"ODEL_URL": stack.http.url, "HOME": str(tmp_path), "PATH": path, "no_proxy": "*"}

    def run(*program, text):
        text = text.replace("https://example.org/cat.jpg", stack.http.url + picture)
        for usual, ours in [("localhost:8000", stack.http.url), ("localhost:8005", stack.urls["stt"])]:
            text = text.replace(usual, ours.removeprefix("http://"))
        assert set(re.findall(r"(?:://|localhost)[\w.]*", text)) <= {"://127.0.0.1"}
        result = subprocess.run(
            [*program, text], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
        )
        assert (result.returncode, '"status":"failed"' in result.stdout) == (0, False), (text, result)

    for command in commands(page):
        if "--schema" in command:
            stack.llm.will_write(ends="May")
        run("sh", "-c", text=command.replace("curl", "curl --fail-with-body", 1))
    for code in blocks(page, "python"):
        run(sys.executable, "-c", text=code)


def test_agent_files_are_valid():
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert [AgentFile.model_validate(tomllib.loads(example)) for example in examples]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
