"""Source code, JSON and subtitles, and text whose name does not say what it is."""

import json

import pytest

from odel_rag.chunking import chunk
from tests.support.reading import lines, notices, read, texts

PAGE = "<!DOCTYPE html><title>Fees</title><p>Now <s>40</s>55"


def places(*args, **options):
    return [(piece.place, piece.text) for piece in chunk(read(*args, **options).parts)]


@pytest.mark.parametrize("name", ["it.py", "IT.PY", "src/Makefile"])
def test_code_is_cut_between_definitions_and_found_by_its_lines(name):
    source = "".join(f"def f{n}():\r\n    a = '~~<b>{n}'\r\n\r\n    return a\r\n\r\n\r\n" for n in range(60))
    found = places(source, name)
    assert len(found) == 3
    for place, text in found:
        first, last = map(int, place.removeprefix("lines ").split("-"))
        assert text.startswith("def ")
        assert text.split("\n") == source.split("\r\n")[first - 1 : last]
    assert sum(text.count("return") for _, text in found) == 60


def test_json_gives_each_value_with_its_path_and_like_records_as_a_table():
    data = '{"shop": {"name": "Caf\\u00e9", "open": true, "v": 1.10}, "items": [{"a": 1, "b": [2, 3]}, {"a": 4}]}'
    assert lines(data, "it.json") == [
        *["shop.name: Café", "shop.open: true", "shop.v: 1.10"],
        *["items", "a | b", "1 | 2; 3", "4 |"],
    ]
    assert lines('[{"a": {"b": null}}, 7]', "it.json") == ["[0].a.b: null", "[1]: 7"]
    assert read('[{"a": 1}, {"a": 2}]', "it.json").overview == "a table with 2 rows of data and 1 column"


def test_a_field_is_taken_from_the_records_of_a_json_list():
    data = json.dumps([{"id": 1, "body": "One"}, {"id": 2, "body": "Two"}])
    assert places(data, "it.json", "body") == [("item 1", "One"), ("item 2", "Two")]


def test_json_with_comments_is_read_as_it_was_written():
    assert places('// Strict.\n{"a": 1,}', "tsconfig.json") == [("lines 1-2", '// Strict.\n{"a": 1,}')]
    assert "not strict JSON (Expecting value, line 1)" in notices("// Strict.\n{}", "it.json")


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        (
            "it.srt",
            "1\r\n00:01:05,000 --> 00:01:07,000\r\n{\\an8}<i>If a < b, dial</i>\r\n42\r\n \r\n"
            "2\r\n00:01:08,000 --> 00:01:09,000\r\n- Why?\r\n- <s>No</s>So.\r\n",
            "If a < b, dial 42\n- Why?\n- So.",
        ),
        (
            "it.vtt",
            "WEBVTT\n\n9f/1-0\n01:05.000 --> 01:07.000 line:0\n<v Ann Ek>Tea &amp;</v>\n\nNOTE check\n\n"
            "9f/1-1\n01:07.000 --> 01:08.000\n<v Ann Ek>cake.</v>\n\n01:09.000 --> 01:10.000\n<v.loud Bo>Yes.",
            "Ann Ek: Tea & cake.\nBo: Yes.",
        ),
        (
            "it.vtt",
            "WEBVTT\n\n01:05.000 --> 01:06.000\n \nso<00:01:05.500><c> we</c>\n\n"
            "01:06.000 --> 01:07.000\nso we\nbegin<00:01:06.500><c> now</c>\n",
            "so we begin now",
        ),
        (
            "it.ass",
            "[Events]\nDialogue: 0,0:01:05.00,0:01:07.00,Default,Ann,0,0,0,,{\\b1}Well,\\Nyes.{\\p1}m 0 0{\\p0}\n"
            "Comment: 0,0:01:08.00,0:01:09.00,Default,,0,0,0,,Check\n",
            "Ann: Well, yes.",
        ),
    ],
)
def test_subtitles_run_on_as_prose_from_their_time(name, data, expected):
    assert places(data, name) == [("from 0:01:05", expected)]


def test_each_passage_of_long_subtitles_has_its_own_time_and_speaker():
    data = "".join(f"00:{n:02}:00.000 --> 00:{n:02}:30.000\n<v Ann>Minute {n} {'a' * 400}\n\n" for n in range(4))
    assert [(place, text[:13]) for place, text in places(data, "it.vtt")] == [
        ("from 0:00:00", "Ann: Minute 0"),
        ("from 0:02:00", "Ann: Minute 2"),
    ]


@pytest.mark.parametrize("name", ["about", "example.org", "view.php", "https://example.org/a/README.md?b=c.txt"])
def test_a_web_page_is_known_by_its_opening(name):
    assert lines(PAGE, name) == ["Fees", "Now 55"]


@pytest.mark.parametrize(("name", "data"), [("it.txt", PAGE), ("it.php", f"{PAGE}<?php echo 1 ?>")])
def test_markup_in_a_text_or_a_program_stays(name, data):
    assert texts(data, name) == [data]


@pytest.mark.parametrize("data", ["day\tsum\nMon\t1,50\n", "<table><tr><td>day<td>sum<tr><td>Mon<td>1,50"])
def test_a_banks_export_that_is_only_called_xls_is_a_table(data):
    assert lines(data, "it.xls") == ["day | sum", "Mon | 1,50"]
