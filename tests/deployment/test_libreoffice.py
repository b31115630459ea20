"""The words and figures that are read from a file are those on the pages that LibreOffice prints from it."""

import shutil

import pypdfium2
import pytest
from PIL import Image

from tests.support.libreoffice import convert, printed, stored, words_and_figures
from tests.support.office_files import saved
from tests.support.office_papers import PAPERS, marked_up_document, marked_up_sheet
from tests.support.reading import lines, notices, read
from tests.support.samples import encoded

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="Install LibreOffice's Writer, Calc and Impress.")

OTHER_FORMATS = {"docx": ["odt", "rtf", "epub"], "xlsx": ["ods", "xls"], "pptx": []}
SAVED_AGAIN = [
    (name, suffix) for name, paper in PAPERS.items() for suffix in OTHER_FORMATS[paper.suffix] if suffix != "epub"
]
MARKED_UP = {"docx": marked_up_document, "xlsx": marked_up_sheet}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a folder for each format, with the papers as LibreOffice saves them in it, and prints them from that."""
    folder = tmp_path_factory.mktemp("papers")
    for name, paper in PAPERS.items():
        paper.make().save(folder / f"{name}.{paper.suffix}")
    for suffix in ("docx", "xlsx", "pptx"):
        convert(convert(sorted(folder.glob(f"*.{suffix}")), suffix, folder / suffix), "pdf", folder / suffix)
    for suffix, make in MARKED_UP.items():
        (folder / f"marked_up.{suffix}").write_bytes(saved(make()))
        for other in OTHER_FORMATS[suffix]:
            convert(sorted(folder.glob(f"*.{suffix}")), other, folder / other)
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


def words(path):
    """LibreOffice's formats differ in their spaces, and in what ends the last row of a nested table."""
    return [line.replace(";", "").split() for line in lines(path.read_bytes())]


@pytest.mark.parametrize(("name", "suffix"), SAVED_AGAIN)
def test_other_formats_read_line_for_line_like_the_one_that_was_printed(folder, name, suffix):
    original, path = (
        folder / PAPERS[name].suffix / f"{name}.{PAPERS[name].suffix}",
        folder / suffix / f"{name}.{suffix}",
    )
    assert words(path) == words(original)
    assert notices(path.read_bytes()) == notices(original.read_bytes())


@pytest.mark.parametrize("name", ["amended_contract", "lab_report", "sales_report"])
def test_so_does_a_book(folder, name):
    """LibreOffice's books lack the numbers of lists, fields and headers, so only papers without those can be alike."""
    assert words(folder / "epub" / f"{name}.epub") == words(folder / "docx" / f"{name}.docx")


@pytest.mark.parametrize(
    ("suffix", "box", "unsaved"),
    [("odt", "☒ ", ""), ("rtf", "", "; the results of formulas or fields, which were not saved with it")],
)
def test_a_documents_changes_equation_and_extras_survive_saving(folder, suffix, box, unsaved):
    data = (folder / suffix / f"marked_up.{suffix}").read_bytes()
    assert lines(data) == ["The fee is 55 euros.", "The share is (a+1)/2", f"{box}Agreed", "5 μg"]
    assert notices(data) == f"Left out of it: struck-out or deleted text; comments; pictures{unsaved}."


@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_a_sheets_comment_picture_and_concealed_figure_are_named(folder, suffix):
    data = (folder / suffix / f"marked_up.{suffix}").read_bytes()
    assert lines(data) == ["part | cost | check", "bolt 😀 10^6 |  | #DIV/0!"]
    assert notices(data) == "Left out of it: hidden text; comments; pictures."


def test_a_photo_of_a_printed_page_has_its_words_and_figures(folder):
    path = folder / "docx" / "sales_report.pdf"
    photo = pypdfium2.PdfDocument(path)[0].render(scale=2.5).to_pil().rotate(2, Image.BICUBIC, fillcolor="grey")
    assert words_and_figures(stored(read(encoded(photo, quality=60)))) == words_and_figures(printed(path))
