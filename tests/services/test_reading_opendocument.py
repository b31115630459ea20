"""What LibreOffice itself saves is in tests/deployment."""

import pytest

from benchmarks.reading.inputs import ods, opendocument
from odel.errors import InvalidInput
from tests.support.reading import lines, notices, read

STYLES = """
    <style family="text" name="S"><text-properties text-line-through-style="solid"/></style>
    <style family="text" name="Heir" parent-style-name="S"/>
    <style family="text" name="Up"><text-properties text-position="super 58%"/></style>
    <style family="table-cell" name="S"><text-properties text-line-through-type="single"/></style>
    <list-style name="L">
      <list-level-style-number level="1" num-format="1" start-value="7"/>
      <list-level-style-number level="2" num-format="a" display-levels="2" num-suffix=")"/>
    </list-style>"""
DELETION = '<tracked-changes><changed-region id="c"><deletion><p>40</p></deletion></changed-region></tracked-changes>'
CLAUSES = '<list style-name="L" id="a"><list-item><p>Rent</p><list><list-item><p>Due</p></list-item></list></list-item>'


def odt(body, **members):
    return opendocument("text", body, STYLES, **members)


def row(*cells, settings=""):
    marked = (cell if cell.startswith("<") else f"<table-cell><p>{cell}</p></table-cell>" for cell in cells)
    return f"<table-row {settings}>{''.join(marked)}</table-row>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<p>Fee<s/><span style-name="Heir">40</span>55 for 10<span style-name="Up">6</span></p>', ["Fee 55 for 10^6"]),
        ("<p>A<sheet-name>???</sheet-name> <title>Fees</title></p>", ["A Fees"]),
        (f'{DELETION}<p>Fee <change change-id="c"/>55</p>', ["Fee 55"]),
        (f'{DELETION}<p>Fee <change-start change-id="c"/>40<change-end change-id="c"/>55</p>', ["Fee 55"]),
        (
            f'{CLAUSES}</list><p>A</p><list style-name="L" continue-list="a"><list-item><p>Pets</p></list-item></list>',
            ["7 Rent", "7.a) Due", "A", "8 Pets"],
        ),
        (
            "<p>1987<note><note-citation>3</note-citation><note-body><p>Records.</p></note-body></note> on</p>",
            ["1987 on", "Footnote 3: Records."],
        ),
        ('<p>A<annotation><p>Why?</p></annotation></p><section display="none"><p>B</p></section>', ["A"]),
        (
            '<forms><form><checkbox id="k" current-state="checked" label="Yes"/></form></forms>'
            '<p><draw:control control="k"/></p>',
            ["☒ Yes"],
        ),
    ],
)
def test_text_is_read_as_it_is_shown(body, expected):
    assert lines(odt(body)) == expected


def test_an_equation_is_read_and_a_picture_is_named():
    body = '<p>It is <draw:frame><draw:object href="./E"/></draw:frame><draw:frame><draw:image/></draw:frame></p>'
    data = odt(body, **{"E/content.xml": "<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>"})
    assert (lines(data), notices(data)) == (["It is a/2"], "Left out of it: pictures.")


def test_a_file_with_a_password_is_named_as_such():
    with pytest.raises(InvalidInput, match="is encrypted"):
        read(odt("", **{"META-INF/manifest.xml": "<m><file-entry><encryption-data/></file-entry></m>"}))


def test_repeated_cells_and_rows_are_spelt_out_under_each_columns_style():
    columns = '<table-column number-columns-repeated="2"/><table-column default-cell-style-name="S"/>'
    columns += '<table-column visibility="collapse"/>'
    fives = '<table-cell number-columns-repeated="4"><p>5</p></table-cell>'
    empty = row('<table-cell number-columns-repeated="16384"/>', settings='number-rows-repeated="1048000"')
    data = ods(
        columns + row("a", "b", "c", "d", "e") + row("x", fives, settings='number-rows-repeated="2"') + empty, STYLES
    )
    assert lines(data) == ["a | b | e", "x | 5 | 5", "x | 5 | 5"]
    assert notices(data) == "Left out of it: struck-out or deleted text; hidden rows, columns or sheets."


def test_a_cell_gives_its_text_and_failing_that_its_value_or_formula():
    shown = (
        '<table-cell value-type="currency" value="99"><annotation><p>Dear</p></annotation><p>$99.00</p></table-cell>'
    )
    data = ods(
        row("a", "b", "c") + row(shown, '<table-cell value-type="float" value="7"/>', '<table-cell formula="of:=1+1"/>')
    )
    assert lines(data) == ["a | b | c", "$99.00 | 7 | =1+1"]
    assert "comments; the results of formulas" in notices(data)
