import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel.wire.rag import Source
from odel_gateway.documents.citations import Citer
from odel_gateway.documents.support import Support
from odel_gateway.text.marks import without_citations

TEXTS = [
    "Dr. Lind services the boiler every March, for 1,250.00 euros. Its error codes are [1, 2]. Run reset(a[1]) first.",
    "The garden gate was painted green in 2019.",
]
SOURCES = [
    Source(number=number, collection="c", document_id="d", title="d", page=None, text=text, score=1, chunk=0)
    for number, text in enumerate(TEXTS, start=1)
]


def cited(*pieces, question="Tell me."):
    citer = Citer(Support(question, SOURCES).sources_of, TEXTS)
    return "".join(map(citer.feed, pieces)) + citer.flush()


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            "The gate is green. Dr. Lind services the boiler!",
            "The gate is green [2]. Dr. Lind services the boiler [1]!",
        ),
        ("Lind, March, gate, green.", "Lind, March, gate, green [1] [2]."),
        ("The gate is green [7].", "The gate is green [2]."),
        ("The gate is green. [1][7] Penguins swim [2].", "The gate is green [2]. Penguins swim."),
        ("The boiler costs 1250 euros", "The boiler costs 1250 euros [1]"),
        ("The garden gate was painted green in 2021.", "The garden gate was painted green in 2021."),
        ("The garden gate was not painted green.", "The garden gate was not painted green."),
        ("The boiler:\n1. Dr. Lind\n2. green gate\n", "The boiler:\n1. Dr. Lind [1]\n2. green gate [2]\n"),
        ("The error codes are [1, 2].", "The error codes are [1, 2] [1]."),
        ("First run `reset(a[1])`.", "First run `reset(a[1])` [1]."),
        ("```\nreset(a[1])\n```\nThe gate is green.", "```\nreset(a[1])\n```\nThe gate is green [2]."),
    ],
)
def test_each_sentence_cites_the_passage_that_backs_it(written, shown):
    assert cited(written) == shown


def test_words_that_repeat_the_question_are_no_evidence():
    question = "Who painted the garden gate green?"
    assert cited("The garden gate was painted green by Rembrandt.", question=question).endswith("Rembrandt.")


PIECES = ["gate", " green", " boiler", "Penguins", ".", ". ", "\n", " ", " [7]", "[1, 9]", "[2]", "?", "好。", ","]


@given(st.lists(st.sampled_from([*PIECES, "[", "]", "1", "`"]), max_size=30))
def test_the_result_is_the_same_however_the_stream_is_cut(pieces):
    assert cited(*pieces) == cited("".join(pieces)) == cited(*"".join(pieces))


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_citation_points_at_nothing_and_no_word_is_lost(pieces):
    shown = cited(*pieces)
    assert set(re.findall(r"\[.*?\]", shown)) <= {"[1]", "[2]"}
    assert without_citations(shown) == re.sub(r" *\[.*?\]", "", "".join(pieces))
