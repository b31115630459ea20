import datetime
import io
import json
import zipfile

import openpyxl
import pptx
import pytest
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from odel.errors import ClientError
from odel_rag.chunking import chunk
from tests.support import samples
from tests.support.office_files import saved
from tests.support.reading import read, texts

CSV = 'name,town\nAnn,Oslo\nBjörn,"Lund, Skåne"\n'
TABLE = "name | town\nAnn | Oslo\nBjörn | Lund, Skåne"


def new_pdf():
    pdf = FPDF()
    pdf.set_font("helvetica", size=10)
    pdf.add_page()
    return pdf


def encrypted_pdf():
    pdf = new_pdf()
    pdf.set_encryption(owner_password="a", user_password="b")
    return bytes(pdf.output())


def scan(turn=0, pages=1):
    picture = Image.new("L", (900, 500), "white")
    for top, line in enumerate(["The boiler was serviced in March.", "The next visit costs 85 euros."]):
        ImageDraw.Draw(picture).text((40, 60 + 60 * top), line, "black", ImageFont.load_default(36))
    picture, file = picture.rotate(turn, expand=True, fillcolor="white"), io.BytesIO()
    picture.save(file, "PDF", save_all=True, append_images=[picture] * (pages - 1))
    return file.getvalue()


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbfone\n\ntwo", b"one\r\n\r\ntwo\r\n", b"one\r\rtwo", "one\r\n\r\ntwo".encode("utf-16")]
)
@pytest.mark.parametrize("name", ["it", "it.md"])
def test_a_text_file_reads_the_same_however_it_was_saved(data, name):
    assert texts(data, name) == ["one\n\ntwo"]


@pytest.mark.parametrize(
    "data",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r").rstrip(),
        "name;town\nAnn;Oslo\nBjörn;Lund, Skåne\n",
        "sep=;\nname;town\nAnn;Oslo\nBjörn;Lund, Skåne",
        "name\ttown\r\nAnn\tOslo\r\nBjörn\tLund, Skåne".encode("utf-16"),
        '\n,,\n,name, town ,\n,Ann,Oslo,\n,,,\n\n,Björn, "Lund, Skåne",\n,,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert texts(data, "it.CSV") == [TABLE]
    assert read(data, "it.csv").overview == "a table with 2 rows of data and 2 columns"


def test_title_rows_and_the_header_stand_in_every_chunk_and_are_not_counted():
    data = "Staff, by town;;\nPrinted 1 May\n\nname;town;pay\n" + "".join(f"n{n};Oslo;1,5\n" for n in range(159))
    found = texts(data, "it.csv")
    assert len(found) == 3
    assert all(text.startswith("Staff, by town\nPrinted 1 May\nname | town | pay\nn") for text in found)
    assert "159 rows" in read(data, "it.csv").overview


def test_a_workbook_shows_values_as_its_cells_do():
    book = openpyxl.Workbook()
    for row in [[], ["Costs"], ["day", "share", "sum", "twice"], [datetime.date(2024, 5, 1), 0.07, 0.1 + 0.2, "=C4*2"]]:
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    book.create_sheet("Staff").append(["Ann"])
    assert [(piece.place, piece.text) for piece in chunk(read(saved(book)).parts)] == [
        ("sheet Sheet", "Sheet\nCosts\nday | share | sum | twice\n2024-05-01 | 7% | 0.3 | =C4*2"),
        ("sheet Staff", "Staff\nAnn"),
    ]


def test_a_slide_is_a_page_with_its_groups_tables_and_notes():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    table = slide.shapes.add_table(2, 2, 0, 900, 100, 100).table
    for cell, text in zip(table.iter_cells(), "abcd", strict=True):
        cell.text = text
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 100, 100).text_frame.text = "Plan"
    slide.notes_slide.notes_text_frame.text = "Smile."
    assert [(piece.page, piece.text) for piece in chunk(read(saved(deck)).parts)] == [
        (2, "Plan\n\na | b\nc | d\n\nSmile.")
    ]


@pytest.mark.parametrize("kind", ["docx", "html", "md"])
def test_a_long_table_among_prose_keeps_its_header(kind):
    rows = [("part", "price"), *((f"bolt {number}", str(number)) for number in range(150))]
    data = {
        "docx": samples.docx("Our parts.", rows),
        "html": "<p>Our parts.<table>" + "".join(f"<tr><td>{part}<td>{price}" for part, price in rows),
        "md": "Our parts.\n\n|part|price|\n|-|-|\n" + "".join(f"|{part}|{price}|\n" for part, price in rows[1:]),
    }[kind]
    first, *rest = texts(data, f"it.{kind}")
    assert first.startswith("Our parts.")
    assert len(rest) >= 2
    assert all(text.startswith("part | price\nbolt") for text in rest)
    assert rest[-1].endswith("bolt 149 | 149")


def test_a_web_page_gives_what_a_reader_sees():
    page = """<meta charset=latin1><style>p{}</style><nav>Home</nav><h1>Caf&eacute; Ö</h1><script>x()</script>
        <p>Open<!-- no --> <b>dai</b>ly,
        all year.</p><ul><li>tea<li>cake</ul>
        <table><tr><th>day<th>dish<tr><td rowspan=2>Mon<td>soup<tr><td>pie</table>"""
    assert texts(page, "it.html") == [
        "Café Ö\n\nOpen daily, all year.\n\n- tea\n- cake\n\nday | dish\nMon | soup\nMon | pie"
    ]


def test_json_lines_give_the_chosen_field_or_all():
    records = [{"q": "a", "body": "one\u2028line"}, {"q": "b", "body": ""}, {"q": "c", "body": "two"}]
    data = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    content = read(data, "it.jsonl", "body")
    assert [(piece.place, piece.text) for piece in chunk(content.parts)] == [("line 1", "one\nline"), ("line 5", "two")]
    assert content.notices[0].message == "it.jsonl has no text in 1 of its 3 records."
    assert texts(data, "it.jsonl")[2] == "q: c\nbody: two"
    with pytest.raises(ClientError, match="Its fields are: q, body"):
        read(data, "it.jsonl", "text")


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_two_columns_are_read_one_after_the_other_though_drawn_line_by_line(degrees):
    pdf = new_pdf()
    lines = {side: [f"the {side} column goes on with line {number} and" for number in range(6)] for side in "AB"}
    with pdf.rotation(degrees, 105, 148):
        pdf.text(60, 90, "A title that runs across both of the two columns")
        for number in range(6):
            pdf.text(20, 100 + 4 * number, lines["A"][number])
            pdf.text(100, 100 + 4 * number, lines["B"][number])
    (text,) = texts(bytes(pdf.output()))
    assert (
        text.split() == f"A title that runs across both of the two columns {' '.join(lines['A'] + lines['B'])}".split()
    )


def test_a_table_in_a_pdf_is_read_row_by_row_though_drawn_column_by_column():
    pdf = new_pdf()
    for column, cells in enumerate([["part", "bolt", "nut"], ["count", "4", "9"], ["price", "2.50", "0.10"]]):
        for row, cell in enumerate(cells):
            pdf.text(20 + 40 * column, 20 + 6 * row, cell)
    assert texts(bytes(pdf.output())) == ["part | count | price\nbolt | 4 | 2.50\nnut | 9 | 0.10"]


@pytest.mark.models
@pytest.mark.parametrize("turn", [0, 3, 90, 180])
def test_a_scan_is_read_however_it_lay(turn):
    (piece,) = chunk(read(scan(turn)).parts)
    assert (piece.page, " ".join(piece.text.split())) == (
        1,
        "The boiler was serviced in March. The next visit costs 85 euros.",
    )


def swollen_docx():
    file = io.BytesIO(samples.docx("Hello"))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/filler", bytes(2**21))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("it.pdf", encrypted_pdf, "is encrypted"),
        ("it.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        ("it.doc", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "old Office format"),
        ("it.pdf", lambda: b"%PDF-1.4 and no more", "is damaged"),
        ("it.docx", lambda: samples.docx("Hello")[:5000], "is damaged"),
        ("it.txt", lambda: b"", "is empty"),
        ("it.csv", lambda: CSV.encode("utf-16-le"), "save it as UTF-8"),
        ("it.csv", lambda: 'a,b\n1,"2\n3,4\n', "quotation mark in row 2"),
        ("it.jsonl", lambda: '{"a": "b"}\n{"a": ', "Line 2 of"),
        ("it.pdf", lambda: samples.pdf(*"abcd"), "has 4 pages, and the limit is 3"),
        ("it.pdf", lambda: scan(pages=2), "has 2 scanned pages, and the limit is 1"),
        ("it.docx", swollen_docx, "unpacks to over 2 MB"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(name, make, cause):
    with pytest.raises(ClientError, match=cause) as refusal:
        read(make(), name, max_pages=3, max_scanned_pages=1, max_unpacked_mb=2)
    assert name in refusal.value.message
