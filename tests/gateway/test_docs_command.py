import json
import os
import shutil

import pytest
from typer.testing import CliRunner

from odel.cli import app
from odel.errors import OdelError


@pytest.fixture
def docs(stack):
    return lambda *words: CliRunner().invoke(app, ["docs", *map(str, words), "--url", stack.http.url])


def test_a_folder_is_added_listed_searched_and_removed(docs, tmp_path):
    files = {
        "a.txt": "The boiler \x1b[2J",
        'deep/"ö" #1.md': "A gate",
        ".git/x": "hidden",
        "~$a.docx": "",
        "empty.txt": "",
    }
    for name, text in files.items():
        (path := tmp_path / "papers" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    first = docs("add", tmp_path / "papers")
    assert (first.exit_code, first.stdout) == (1, "2 added, 0 unchanged, 1 refused.\n")
    assert "papers/empty.txt is empty" in first.stderr

    (tmp_path / "papers/empty.txt").write_text("A shed")
    assert docs("add", tmp_path / "papers").stdout == "1 added, 2 unchanged, 0 refused.\n"
    assert docs("search", "boiler", "--limit", 1).stdout == "[1] papers/a.txt (score 1.00)\nThe boiler  [2J\n\n"
    assert docs("remove", "papers/a.txt", 'papers/deep/"ö" #1.md').exit_code == 0
    assert docs("list").stdout == "papers/empty.txt\t1\tpapers/empty.txt\n"
    assert docs("reembed").stdout == "0 embedded again, 0 to go.\n"


def test_a_data_set_gives_each_text_once_and_resumes(docs, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    (folder := tmp_path / "set").mkdir()
    rows = [{"context": text, "n": 1} for text in ["", "boiler", "boiler", *(f"text {n}" for n in range(120))]]
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["add", "--dataset", folder, "--column", "context"]
    assert docs(*command).stdout == "121 added, 0 unchanged, 0 refused.\n"
    assert docs("search", "boiler").stdout.startswith("[1] set, row 2 ")
    docs("remove", docs("list").stdout.split("\t")[0])
    assert docs(*command).stdout == "1 added, 120 unchanged, 0 refused.\n"
    assert "Its text columns are: context." in docs(*command[:-1], "n").exception.message


def test_mistakes_are_named(docs, tmp_path):
    assert "nowhere is not a file" in docs("add", tmp_path / "nowhere").stderr
    assert isinstance(docs("list", "-c", "absent").exception, OdelError)


@pytest.fixture
def papers(tmp_path):
    (folder := tmp_path / "papers/old").mkdir(parents=True)
    (folder / "gate.txt").write_text("A gate")
    (folder.parent / "shed.txt").write_text("A shed")
    return folder.parent


def ids(docs):
    return sorted(line.split("\t")[0] for line in docs("list").stdout.splitlines())


def test_sync_mirrors_a_folder_and_removes_only_what_it_added(docs, papers, stack, tmp_path):
    stack.add_documents(**{"papers/typed.txt": "A note"})
    (namesake := tmp_path / "elsewhere/papers").mkdir(parents=True)
    (namesake / "well.txt").write_text("A well")
    docs("sync", namesake)
    assert docs("sync", papers).stdout == "2 added, 0 unchanged, 0 removed, 0 refused.\n"
    assert docs("add", papers).stdout == "0 added, 2 unchanged, 0 refused.\n"

    (papers / "old/gate.txt").rename(papers / "gate.txt")
    assert docs("sync", papers).stdout == "1 added, 1 unchanged, 1 removed, 0 refused.\n"
    assert ids(docs) == ["papers/gate.txt", "papers/shed.txt", "papers/typed.txt", "papers/well.txt"]


def test_sync_replaces_a_document_of_anothers_only_when_told_to(docs, papers, stack):
    stack.add_documents(**{"papers/shed.txt": "A barn"})
    first = docs("sync", papers)
    assert (first.exit_code, first.stdout) == (1, "1 added, 0 unchanged, 0 removed, 1 refused.\n")
    assert "A barn" in docs("search", "barn").stdout
    assert docs("sync", papers, "--take-over").stdout == "1 added, 1 unchanged, 0 removed, 0 refused.\n"
    (papers / "shed.txt").unlink()
    assert docs("sync", papers).stdout == "0 added, 1 unchanged, 1 removed, 0 refused.\n"


def test_sync_removes_nothing_when_the_folder_may_only_be_out_of_reach(docs, papers, monkeypatch):
    docs("sync", papers)
    with monkeypatch.context() as patch:
        listing = os.scandir
        patch.setattr(os, "scandir", lambda path: listing(f"{path}-denied" if str(path).endswith("old") else path))
        assert "Nothing was removed" in docs("sync", papers).stderr
    shutil.rmtree(papers)
    assert docs("sync", papers).exit_code == 2
    papers.mkdir()
    assert "--allow-empty" in docs("sync", papers).exception.message
    assert len(ids(docs)) == 2
    assert docs("sync", papers, "--allow-empty").stdout == "0 added, 0 unchanged, 2 removed, 0 refused.\n"


def test_a_link_is_added_and_removed(docs, stack):
    stack.restart_gateway(fetch_networks="127.0.0.1/32")
    link = stack.http.url + stack.http.post("/files", files={"file": b"A gate"}).json()["url"]
    assert docs("add", link).stdout == "1 added, 0 unchanged, 0 refused.\n"
    assert ids(docs) == [link]
    assert docs("remove", link).exit_code == 0


def test_sync_keeps_files_whose_names_an_upload_spells_otherwise(docs, papers):
    for name in ("The %22Gate%22.txt", "two\nlines.txt", "a\ttab.txt", "back\\slash; 100%.txt", "space "):
        (papers / name).write_text("A gate")
    assert docs("sync", papers).stdout == "7 added, 0 unchanged, 0 removed, 0 refused.\n"
    assert docs("sync", papers).stdout == "0 added, 7 unchanged, 0 removed, 0 refused.\n"


def test_sync_mirrors_the_folder_that_a_path_through_a_link_leads_to(docs, papers, tmp_path):
    docs("sync", papers)
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk/link").symlink_to(papers)
    assert docs("sync", tmp_path / "desk/link/../papers").stdout == "0 added, 2 unchanged, 0 removed, 0 refused.\n"
    assert docs("sync", tmp_path / "desk/link").stdout == "0 added, 2 unchanged, 0 removed, 0 refused.\n"
