"""Web pages, Markdown, and the encodings of every kind of text."""

import pytest

from tests.support.reading import lines, notices, texts


@pytest.mark.parametrize(
    ("old", "notice"),
    [
        ("<s>40</s>", "struck-out"),
        ("<del>40</del>", "struck-out"),
        ('<span style="text-decoration: line-through">40</span>', "struck-out"),
        ("<span class=was>40</span>", "struck-out"),
        ("<span hidden>40</span>", "hidden"),
        ('<span style="DISPLAY:none">40</span>', "hidden"),
        ("<span class=off>40</span>", "hidden"),
    ],
)
def test_text_that_no_longer_counts_is_left_out_of_a_page_with_a_notice(old, notice):
    style = ".was{text-decoration:line-through} .off{display:none} .off.on{display:inline} p:-x-odd{display:none}"
    page = f'<style>{style}</style><p>The fee is {old}<b class="off on">55</b> euros'
    assert lines(page, "it.html") == ["The fee is 55 euros"]
    assert notice in notices(page, "it.html")


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("10<sup>6</sup> and 10<span style='vertical-align:super'>-3</span>", ["10^6 and 10^-3"]),
        ("1987<sup><a href='#n3'>3</a></sup>, 1990<a href='#n4'><sup>[4]</sup></a>", ["1987, 1990"]),
        ("<a href='#area'>The area in m<sup>2</sup> of each</a>", ["The area in m^2 of each"]),
        ("<ol start=7><li><p>Rent<ol type=a><li>due</ol><li value=9>Pets</ol>", ["7. Rent", "a. due", "9. Pets"]),
        ("<ol reversed style='list-style-type:upper-roman'><li>b<li>a</ol>", ["II. b", "I. a"]),
        (
            "Amount: <input value=412.80><input type=hidden value=x><input type=checkbox checked>Paid",
            ["Amount: 412.80 ☒ Paid"],
        ),
        ("Plan: <select><option>Basic<option selected>Plus</select>", ["Plan: Plus"]),
        ("<math><mfrac><msup><mi>x</mi><mn>2</mn></msup><mn>3</mn></mfrac></math>", ["(x^2)/3"]),
        ("<div style='display:flex'><span>12</span><span>34</span></div>", ["12", "34"]),
        ("<svg><style>a{}</style><text>Q1</text><text>40</text></svg>", ["Q1 40"]),
        ("<?xml version='1.0'?><html><script src='a.js'/><p>Hello</p></html>", ["Hello"]),
        ("<pre>a  b\n  c</pre>", ["a  b", "  c"]),
        (
            "<table><tr><th rowspan=2>Region<th colspan=2>2024<tr><th>Sales<th>Cost<tr hidden><td>Old<td>0<td>0"
            "<tr><td rowspan=0>North<td>1<td><s>9</s>2<tr><td>3<td>4</table>",
            ["Region | 2024 Sales | 2024 Cost", "North | 1 | 2", "North | 3 | 4"],
        ),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(page, shown):
    assert lines(page, "it.html") == shown


@pytest.mark.parametrize("tag", ["<font size=2>", "<div>", "<table><td>", "<ul><li>"])
@pytest.mark.parametrize("count", [1500, 3000])
def test_tags_that_are_never_closed_lose_no_text(tag, count):
    page = "".join(f"{tag}w{number} " for number in range(count))
    assert {word for text in texts(page, "it.html") for word in text.split()} >= {f"w{n}" for n in range(count)}


def test_markdown_loses_what_is_struck_out_but_not_in_code():
    text = "The fee is ~~40~~55 euros, `~~a~~`\n\n```\n~~b~~\n```\n\n|was|is|\n|-|-|\n|~~1~~2|a\\|b|"
    assert lines(text, "it.md") == ["The fee is 55 euros, `~~a~~`", "```", "~~b~~", "```", "was | is", "2 | a|b"]
    assert "struck-out" in notices(text, "it.md")


@pytest.mark.parametrize(
    ("row", "encoding", "named"),
    [
        ("Tea;£4", "cp1252", "windows-1252"),
        ("Björn Müller, Skåne;£4 à Genève", "cp1252", "windows-1252"),
        ("Größe für Jörg;£1, £2, £3, £4, £5, £6, £7, £8", "cp1252", "windows-1252"),
        ("Größe;12 €", "cp1252", "windows-1252"),
        ("Γιώργος;Αθήνα", "cp1253", "windows-1253"),
        ("Иван;Москва", "cp1251", "windows-1251"),
        ("山田さん;東京都", "cp932", "Shift_JIS"),
    ],
)
def test_a_table_in_a_legacy_encoding_is_read_with_a_notice(row, encoding, named):
    data = f"item;price\r\n{row}\r\n".encode(encoding)
    assert lines(data, "it.csv") == ["item | price", row.replace(";", " | ")]
    assert f"read as {named}" in notices(data, "it.csv")


def test_a_page_that_declares_its_encoding_needs_no_guess():
    data = '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-2"><p>Łuk'.encode("iso-8859-2")
    assert (lines(data, "it.html"), notices(data, "it.html")) == (["Łuk"], "")


def test_half_an_emoji_in_a_record_is_replaced_and_numbers_stay_as_written():
    data = r'{"text": "cut \ud83d", "v": 1.10}' + "\n" + r'{"text": "whole \ud83d\ude00"}'
    assert lines(data, "it.jsonl") == ["text: cut \ufffd", "v: 1.10", "text: whole 😀"]
