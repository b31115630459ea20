"""Where the marks go in a reply. Here a sentence is backed if it speaks of the gate."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel_gateway.documents.brackets import Brackets
from odel_gateway.documents.citations import Citer, Sentence
from odel_gateway.documents.drafts import asks_for_a_draft
from odel_gateway.text.marks import without_citations

QUOTED = ["The gate's error codes: [1, 2]. Print rows[2] first."]


def pieces_of(*deltas, numbers_shown=0):
    citer = Citer(Brackets(QUOTED, numbers_shown))
    return [piece for delta in deltas for piece in citer.feed(delta)] + citer.flush()


def sentences_of(text, **options):
    return [piece for piece in pieces_of(text, **options) if isinstance(piece, Sentence)]


def cited(*deltas, **options):
    pieces = pieces_of(*deltas, **options)
    return "".join(piece if isinstance(piece, str) else " [2]" * ("gate" in piece.text) for piece in pieces)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("The gate is green. Dr. Lind has a gate!", "The gate is green [2]. Dr. Lind has a gate [2]!"),
        ("The gate is green [7].", "The gate is green [2]."),
        ("The gate is green [1, 9].", "The gate is green [2]."),
        ("The gate is green. [1][7] Penguins swim [2].", "The gate is green [2]. Penguins swim."),
        ("The gate costs 1250 euros", "The gate costs 1250 euros [2]"),
        ("The gate:\n1. A gate\n2. green gate\n", "The gate:\n1. A gate [2]\n2. green gate [2]\n"),
        ("# The gate\nIs it the gate?", "# The gate\nIs it the gate?"),
        ("| gate | 40 |\n| door | 50 |", "| gate | 40 [2] |\n| door | 50 |"),
        ("gate是绿色的[1]。好。", "gate是绿色的 [2]。好。"),
        ("For the gate run `reset(a [1])`.", "For the gate run `reset(a [1])` [2]."),
        (
            "```\ngate(a [1]).\n\ngate\n```\nThe gate is green.",
            "```\ngate(a [1]).\n\ngate\n```\nThe gate is green [2].",
        ),
        ("A stray ` or {.\n\nThe gate is green.", "A stray ` or {.\n\nThe gate is green [2]."),
        ('{"a": "gate }"}\nThe gate is green.', '{"a": "gate }"}\nThe gate is green [2].'),
    ],
)
def test_a_mark_stands_at_the_end_of_its_sentence(written, shown):
    assert cited(written) == shown


@pytest.mark.parametrize(
    "text",
    [
        "The name is in argv[0], and the file in argv[1].",
        "It reads sys.argv[1].",
        "Then a[1][2] and f(x)[1] are equal.",
        "Print rows[2].",
        "It lies in the interval [0, 1], or in [1, 2].",
        "It shows the codes [1, 2].",
        "Set x = [1] and add [2] + y.",
        "So $a[1] = b[2]$ and \\(c [1]\\) hold.",
        "$$\ngate [1] = 2.\n$$",
        "\\[ gate [1] \\]",
        "See [1](https://example.org).",
        "[1, 2, 3]",
        '{\n  "item": "A gate. Green.",\n\n  "sizes": [1],\n  "total": 576.00\n}',
        'The gate: {"total": 576.00}',
        '[\n  "A gate",\n  "A \\"gate\\" ]"\n]',
        '["gate", "door"]',
        "~~~\nThe gate [1].\n~~~",
        "````\n```\nThe gate.\n```\n````",
        "def gate(a):\n    return a.gate[1]\ngate = open(a)\nprint(gate)",
    ],
)
def test_code_data_and_formulas_are_left_alone(text):
    assert cited(text) == cited(*text, numbers_shown=2) == text


def test_a_models_own_citations_go_with_their_sentence():
    sentences = sentences_of("It is green [2]. $40 is its price.[1][2] It lasts for years[1].", numbers_shown=2)
    assert [(each.text, each.own_citations) for each in sentences] == [
        ("It is green", (2,)),
        ("$40 is its price", (1, 2)),
        ("It lasts for years", (1,)),
    ]


def test_history_and_speech_lose_the_marks_and_keep_the_code():
    assert (
        without_citations("Use `a [1]` or x = [1] [2].\n```\nb [2]\n```") == "Use `a [1]` or x = [1].\n```\nb [2]\n```"
    )
    assert without_citations("It is in C++ [1]. Take y + [1].") == "It is in C++. Take y + [1]."


@pytest.mark.parametrize(
    ("words", "is_draft"),
    [
        ("Draft an e-mail to the landlord.", True),
        ("Could you write a polite letter about the rent?", True),
        ("Schreib bitte eine E-Mail an den Vermieter.", True),
        ("Give me the items as CSV", True),
        ("What is the total? Return only JSON.", True),
        ("What does the draft say about rent?", False),
        ("Who did write the letter?", False),
        ("What is the total in the CSV file?", False),
        ("What is the total in prices.csv?", False),
    ],
)
def test_a_request_for_a_draft_is_told_from_a_question_about_one(words, is_draft):
    assert asks_for_a_draft(words) == is_draft


PIECES = ["gate", " green", "Penguins", ".", ". ", "\n", " ", " [7]", " [2]", "?", "好。", ","]


@given(st.lists(st.sampled_from([*PIECES, "[1, 9]", "[", "]", "1", "`", "{", "}", '"', "$$", "\\"]), max_size=30))
def test_the_result_is_the_same_however_the_stream_is_cut(pieces):
    assert cited(*pieces) == cited("".join(pieces)) == cited(*"".join(pieces))


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_citation_points_at_nothing_and_no_word_is_lost(pieces):
    shown = cited(*pieces)
    assert "[7]" not in shown
    assert without_citations(shown) == re.sub(r" *\[.*?\]", "", "".join(pieces))
