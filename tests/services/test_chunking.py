import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel.serving.jobs import JobCancelled
from odel_rag.chunking import chunk
from odel_rag.parts import Passage, Table


def assert_chunks_fit_and_cover_in_order(text):
    covered = previous_start = 0
    for piece in chunk([Passage(text)]):
        start = text.index(piece.text, previous_start)
        assert len(piece.text) <= 1000
        assert covered - start <= 150
        assert not text[covered:start].strip()
        covered, previous_start = start + len(piece.text), start + 1
    assert not text[covered:].strip()


@given(st.lists(st.sampled_from([" ", " ", ". ", "\n", "\n\n", "好" * 40 + " "]), max_size=60), st.integers(1, 20))
def test_chunks_fit_and_cover_the_text_in_order(separators, repeats):
    text = "".join(f"<{number}>{separator}" for number, separator in enumerate(separators * repeats))
    assert_chunks_fit_and_cover_in_order(text)


def test_neighbouring_chunks_overlap():
    first, second, *_ = chunk([Passage(" ".join(f"w{number:03}" for number in range(900)))])
    assert (len(first.text), first.text[-149:]) == (999, second.text[:149])


@given(st.integers(1, 90), st.lists(st.sampled_from([0, 0, 0, 3, 40, 400]), min_size=1, max_size=12))
def test_every_cell_is_in_a_chunk_with_the_name_of_its_column(width, paddings):
    header = [f"<column {column}>" for column in range(width)]
    rows = [
        [f"<{row}:{column}>" + " word" * padding * (column == row % width) for column in range(width)]
        for row, padding in enumerate(paddings)
    ]
    texts = [piece.text for piece in chunk([Table(header, rows)])]
    assert max(map(len, texts)) <= 1000
    for row in range(len(rows)):
        for column in range(width):
            assert any(f"<{row}:{column}>" in text and header[column] in text for text in texts)


def test_small_parts_share_a_chunk_only_on_one_page():
    parts = [Passage("Bill", 1), Table(["a", "b"], [["1", "2"]], page=1), Passage("Terms", 2)]
    assert chunk(parts) == [Passage("Bill\n\na | b\n1 | 2", 1), Passage("Terms", 2)]


@pytest.mark.parametrize("separator", ["", " ", ". ", "\n", " " * 7000])
def test_a_text_far_longer_than_the_splitters_window_is_covered_in_order(separator):
    text = separator.join(f"<{number}>" for number in range(20 if len(separator) > 9 else 9000))
    assert_chunks_fit_and_cover_in_order(text)


def test_chunking_stops_inside_a_text_when_its_client_leaves():
    checks = []

    def raise_if_cancelled():
        checks.append("made")
        if len(checks) == 3:
            raise JobCancelled("The client left.")

    with pytest.raises(JobCancelled):
        chunk([Passage("x" * 100_000)], raise_if_cancelled)
