import pytest

from odel.errors import InvalidInput, TooLarge
from odel_gateway.fetching.page_text import page_text

PAGE = """<!-- Built nightly. --><!DOCTYPE html><title>Tea &amp; cake</title><style>p {}</style>
<nav>Home</nav><script>track()</script><h1>Menu</h1><p>See <a href="/x">our_list</a>.<p hidden>Secret
<ul><li>Green<li>Black</ul><table><tr><th>Tea<th>Price<tr><td>Green<td>3</table>"""


def test_a_page_keeps_its_title_lists_and_tables():
    assert page_text(PAGE.encode(), "menu") == (
        "Tea & cake\n\n# Menu\n\nSee our_list.\n\n- Green\n- Black\n\n| Tea | Price |\n| --- | --- |\n| Green | 3 |"
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("utf-8", "café"), ("windows-1251", "чай"), ("shift_jis", "お茶"), ("iso-8859-1", "café"), ("utf-16", "お茶")],
)
def test_the_declared_encoding_is_used(encoding, text):
    assert page_text(f'<html><meta charset="{encoding}"><p>{text}'.encode(encoding), "page") == text


@pytest.mark.parametrize("text", ["a < b\n  café", '{"html": "<p>x</p>"}', "<p align=center>Logo</p>\n\n# Title"])
def test_other_text_is_unchanged(text):
    assert page_text(text.encode(), "README.md") == text


@pytest.mark.parametrize("data", [b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n\0\0", b"PK\x03\x04\xff", bytes(range(256))])
def test_a_binary_file_is_refused(data):
    with pytest.raises(InvalidInput, match="Attach the link"):
        page_text(data, "file")


@pytest.mark.parametrize("data", [b"", b" \n", b"<html><title>App</title><script>run()</script><div id=app></div>"])
def test_a_page_without_text_says_so(data):
    with pytest.raises(InvalidInput, match="no text"):
        page_text(data, "page")


def test_a_huge_page_is_refused():
    with pytest.raises(TooLarge, match="5 MB"):
        page_text(b"<html>" + b"x" * 5 * 2**20, "page")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_tags_left_open_do_not_multiply_a_page(encoding):
    page = "\ufeff<p>" + "".join(f"<b id={number}>" for number in range(100)) + "<p>x" * 100
    assert page_text(page.encode(encoding), "page") == "\n\n".join("x" * 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_struck_and_raised_figures_do_not_join_their_neighbours(encoding):
    page = "\ufeff<p><S>40</S><b>55</b>, <i style='text-decoration: line-through'>4</i>5, 10<sup>6</sup>, "
    page += "10<sup>-3</sup>, 1987<sup><a href='#n3'>3</a></sup>"
    assert page_text(page.encode(encoding), "page") == "55, 5, 10^6, 10^(-3), 1987"
