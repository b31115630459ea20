import pytest

from benchmarks.reading.inputs import epub
from odel.errors import InvalidInput
from odel_rag.chunking import chunk
from tests.support.reading import notices, read, texts


def encrypting(path):
    return {"META-INF/encryption.xml": f'<e><CipherData><CipherReference URI="{path}"/></CipherData></e>'}


def test_chapters_come_in_the_books_order_under_their_headings():
    book = epub(["<title>part1</title><h1>The Mill</h1><p>It stood.</p>", "<script/><p>It burnt.</p>"])
    assert [(piece.place, piece.text) for piece in chunk(read(book).parts)] == [
        ("section 1, The Mill", "The Mill\n\nIt stood."),
        ("section 2", "It burnt."),
    ]


def test_the_books_style_sheets_strike_and_raise():
    sheet = ".s {text-decoration: line-through} .up {font-size: 0.58em; position: relative; top: -0.33em}"
    chapter = (
        '<link rel="stylesheet" href="../it.css"/><i class="s">40</i>55 for 10<i class="up">6</i><img src="a.png"/>'
    )
    book = epub([chapter], {"book/it.css": sheet, "book/text/a.png": "a" * 20_000})
    assert (texts(book), notices(book)) == (["55 for 10^6"], "Left out of it: struck-out or deleted text; pictures.")


def test_copy_protection_is_named_but_a_scrambled_font_is_none():
    assert texts(epub(["Text"], encrypting("book/font.otf"))) == ["Text"]
    with pytest.raises(InvalidInput, match="copy-protected"):
        read(epub(["Text"], encrypting("book/text/part%201.xhtml")))
