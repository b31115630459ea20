"""The words and figures that are read from a file are those on the pages that LibreOffice prints from it."""

import shutil

import pytest

from tests.support.libreoffice import convert, printed, stored, words_and_figures
from tests.support.office_papers import PAPERS
from tests.support.reading import read

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="Install LibreOffice's Writer, Calc and Impress.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a folder for each format, with the papers as LibreOffice saves them in it, and prints them from that."""
    folder = tmp_path_factory.mktemp("papers")
    for name, paper in PAPERS.items():
        paper.make().save(folder / f"{name}.{paper.suffix}")
    for suffix in ("docx", "xlsx", "pptx"):
        convert(convert(sorted(folder.glob(f"*.{suffix}")), suffix, folder / suffix), "pdf", folder / suffix)
    return folder


def assert_alike(path, paper, *, marks=""):
    shown = words_and_figures(printed(path.with_suffix(".pdf"))) - words_and_figures(f"{paper.struck} {marks}")
    kept = words_and_figures(stored(read(path.read_bytes(), path.name)))
    assert len(shown) >= 3
    assert not shown - kept
    assert set(kept - shown) <= set(words_and_figures(paper.added))


@pytest.mark.parametrize("name", PAPERS)
def test_a_file_reads_as_libreoffice_prints_it(folder, name):
    paper = PAPERS[name]
    assert_alike(folder / paper.suffix / f"{name}.{paper.suffix}", paper, marks=paper.marks)


@pytest.mark.parametrize("name", PAPERS)
def test_the_printed_pages_read_the_same(folder, name):
    assert_alike(folder / PAPERS[name].suffix / f"{name}.pdf", PAPERS[name])
