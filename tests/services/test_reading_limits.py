"""Small files that stand for vast ones are refused before they are spelt out."""

import pytest

from benchmarks.reading.inputs import GROWING, PAST_A_LIMIT, pdf, pptx
from odel.errors import TooLarge
from tests.support.reading import read, texts


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("one long string in every cell.xlsx", "over 10,000,000 characters"),
        ("overlapping merges.xlsx", "over 10,000,000 characters"),
        ("vast spans.html", "over 10,000,000 characters"),
        ("one cell repeated.ods", "over 10,000,000 characters"),
        ("one long key over every value.json", "over 10,000,000 characters"),
        ("deep nesting.rtf", "nested too deeply"),
        ("deep nesting.eml", "nested too deeply"),
        ("5,000 chapters.epub", "the limit is 2000"),
        ("deep nesting.docx", "nested too deeply"),
        ("deep nesting.jsonl", "nested too deeply"),
        ("5,000 slides.pptx", "the limit is 2000"),
    ],
)
def test_a_file_past_a_limit_is_refused_with_its_cause(name, cause):
    with pytest.raises(TooLarge, match=cause):
        read(PAST_A_LIMIT[name](), name)


def test_a_pages_scripts_and_indentation_do_not_count_as_its_text():
    page = f"<script>{'a' * 200}</script>{' ' * 200}<p>Hello"
    assert texts(page, "it.html", max_characters=100) == ["Hello"]
    with pytest.raises(TooLarge, match="over 100 characters"):
        read(page + "a" * 100, "it.html", max_characters=100)


def test_a_pdf_with_too_much_text_is_refused_before_any_page_is_laid_out(monkeypatch):
    monkeypatch.delattr("odel_rag.readers.pdf.text_layers")
    with pytest.raises(TooLarge, match="over 2,000 characters"):
        read(pdf(5), max_characters=2000)


def test_a_member_counts_each_time_that_it_is_unpacked():
    with pytest.raises(TooLarge, match="unpacks to over 1 MB"):
        read(pptx(1000, shapes=20), max_unpacked_mb=1)


@pytest.mark.parametrize("name", GROWING)
def test_the_benchmarks_files_hold_text_that_grows_with_them(name):
    small, large = (sum(map(len, texts(GROWING[name][1](units), name))) for units in (2, 20))
    assert 0 < small < large
