"""A short text must not stand for a huge page."""

import pytest

from odel_gateway.web import highlighting
from odel_gateway.web.markdown import render
from tests.support.servers import error_of


def table(columns, rows, cells):
    return "|a" * columns + "|\n" + "|-" * columns + "|\n" + ("|b" * cells + "|\n") * rows + "\n"


def test_texts_that_would_grow_out_of_proportion_are_refused(stack):
    for text in (table(250, 250, 1) * 10, f"[a]: https://example.org/{'x' * 5000}\n\n" + "[a] " * 2000):
        error = error_of(stack.http.post("/markdown", json={"text": text}), 413)
        assert (error["param"], "Show it as it is" in error["message"]) == ("text", True)


def test_a_large_table_and_one_with_short_rows_are_rendered():
    assert render(table(10, 1000, 10)).count("<td>b</td>") == 10_000
    assert render(table(8, 50, 1)).count("<td></td>") == 350


@pytest.mark.parametrize("seconds", [0, 1e-9])
def test_code_stays_whole_when_the_time_for_colour_has_run_out(monkeypatch, seconds):
    text = "```python\nimport os\nprint(1 < 2)\n```\n" * 2
    assert render(text).count('<span class="nb">print</span>') == 2
    monkeypatch.setattr(highlighting, "_MOST_S", seconds)
    assert render(text).count("print(1 &lt; 2)\n") == 2
