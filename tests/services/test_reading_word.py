import io

import pytest
from docx.shared import Cm

from tests.support import samples
from tests.support.office_files import (
    HIDDEN,
    LOWERED,
    RAISED,
    STRUCK,
    field,
    item,
    list_definition,
    list_use,
    note_mark,
    paragraph,
    run,
    saved,
    table,
    text_box,
    unzipped,
    word,
    word_document,
    zipped,
)
from tests.support.reading import lines, notices

ENTRIES = '<w:listEntry w:val="Rent"/><w:listEntry w:val="Buy"/>'
STYLES = f"""<w:style w:type="character" w:styleId="Gone"><w:rPr>{STRUCK}</w:rPr></w:style>
    <w:style w:type="character" w:styleId="Old"><w:basedOn w:val="Gone"/></w:style>"""


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("old", "notice"),
    [
        (run("40", STRUCK), "struck-out"),
        (run("40", "<w:dstrike/>"), "struck-out"),
        (run("40", '<w:rStyle w:val="Old"/>'), "struck-out"),
        ("<w:del><w:r><w:delText>40</w:delText></w:r></w:del>", "deleted text"),
        (run("40", HIDDEN), "hidden text"),
    ],
)
def test_text_that_no_longer_counts_is_left_out_with_a_notice(old, notice):
    new = run("55", '<w:rStyle w:val="Old"/><w:strike w:val="0"/>')
    data = word(paragraph("The fee is ", old, f"<w:ins>{new}</w:ins>", " euros"), styles=STYLES)
    assert lines(data) == ["The fee is 55 euros"]
    assert notice in notices(data)


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["10", run("6", RAISED), " cells"], "10^6 cells"),
        (["10", run("-", RAISED), run("1", RAISED), run("2", RAISED)], "10^-12"),
        (["2", run("n+1", RAISED), " and 3", run("2", RAISED), "5"], "2^(n+1) and 3^(2)5"),
        (["2", run("1", RAISED), "/", run("4", LOWERED), " m", run("3", RAISED), "/h"], "2 1/4 m^3/h"),
        (["the 21", run("st", RAISED), " Acme", run("®", RAISED)], "the 21st Acme®"),
        (["H", run("2", LOWERED), "O and 101", run("2", LOWERED)], "H2O and 101_2"),
        (["due on ", f'<w:fldSimple w:instr="DATE">{run("1 May 2024")}</w:fldSimple>', "."], "due on 1 May 2024."),
        (["Dear ", field(field("MERGEFIELD sex", "f"), "Ms"), " Ek"], "Dear Ms Ek"),
        ([field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>"), " Insured"], "☒ Insured"),
        ([field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/></w:checkBox>'), " Smoker"], "☐ Smoker"),
        (
            [field("FORMDROPDOWN", form=f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>')],
            "Buy",
        ),
        (["Name: ", f"<w:sdt><w:sdtPr/><w:sdtContent>{run('Ann')}</w:sdtContent></w:sdt>"], "Name: Ann"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        (["x ", '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', " 4"], "x ≥ 4"),
        (["10", "<w:r><w:noBreakHyphen/></w:r>", "12", "<w:r><w:tab/></w:r>", "3"], "10-12\t3"),
        (
            [f"<m:oMath>{math('y=')}<m:f><m:num>{math('a+1')}</m:num><m:den>{math('2')}</m:den></m:f></m:oMath>"],
            "y= (a+1)/2",
        ),
        (
            [
                f"<m:oMath><m:rad><m:deg/><m:e><m:sSup><m:e>{math('b')}</m:e><m:sup>{math('2')}</m:sup></m:sSup></m:e></m:rad></m:oMath>"
            ],
            "√(b^2)",
        ),
    ],
)
def test_a_paragraph_reads_as_word_shows_it(pieces, shown):
    data = word(paragraph(*pieces))
    assert (lines(data), notices(data)) == ([shown], "")


def test_a_note_follows_its_paragraph_or_table_and_leaves_no_mark_in_a_figure():
    blocks = paragraph("Built in 1987", note_mark(2), "."), table(["rent"], [paragraph("950", note_mark(3))])
    assert lines(
        word(*blocks, paragraph("End", note_mark(2, "endnote")), footnotes=["By Ek.", "Net."], endnotes=["So."])
    ) == [*["Built in 1987.", "Footnote 1: By Ek.", "rent", "950", "Footnote 2: Net.", "End", "Endnote i: So."]]


def test_clauses_have_the_numbers_that_word_gives_them():
    numbering = list_definition(("decimal", "%1", 7), ("decimal", "%1.%2", 1), ("lowerRoman", "(%3)", 1))
    numbering += list_use(91, 90) + list_use(92, 90, start=1) + list_definition(("bullet", "o", 1), number=93)
    style = """<w:style w:type="paragraph" w:styleId="Clause">
        <w:pPr><w:numPr><w:numId w:val="90"/></w:numPr></w:pPr></w:style>"""
    blocks = [item("Rent"), item("Monthly", 1), item("Late", 1), item("fine", 2), item("notice", 2), item("dot", 0, 93)]
    blocks += [paragraph("Pets", properties='<w:pStyle w:val="Clause"/>'), item("Cats", 1, 91), item("Annex", 0, 92)]
    assert lines(word(*blocks, numbering=numbering, styles=style)) == [
        *["7 Rent", "7.1 Monthly", "7.2 Late", "(i) fine", "(ii) notice", "- dot", "8 Pets", "8.1 Cats", "1 Annex"]
    ]


def test_a_deleted_clause_gives_up_its_number_and_a_struck_one_keeps_it():
    deleted = item("<w:del><w:r><w:delText>b</w:delText></w:r></w:del>").replace(
        "</w:pPr>", "<w:rPr><w:del/></w:rPr></w:pPr>"
    )
    blocks = item("a"), deleted, item("c"), item(run("d", STRUCK)), item("e")
    assert lines(word(*blocks, numbering=list_definition(("decimal", "%1.", 1)))) == ["1. a", "2. c", "4. e"]


def test_merged_cells_label_every_row_and_column_that_they_cover():
    start, go_on = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    rows = [[("Region", start), ("2024", '<w:gridSpan w:val="2"/>')], [("", go_on), "Sales", "Cost"]]
    rows += [[("North", start), "1", "2"], [("", go_on), "3", table(["a", "b"], ["4", "5"])]]
    assert lines(word(table(*rows))) == ["Region | 2024 Sales | 2024 Cost", "North | 1 | 2", "North | 3 | a | b; 4 | 5"]


def test_a_text_box_is_read_once_and_only_headers_that_are_shown():
    twice = f"<mc:Choice>{text_box('Urgent')}</mc:Choice><mc:Fallback>{text_box('Urgent')}</mc:Fallback>"
    document = word_document(paragraph("Hello", f"<mc:AlternateContent>{twice}</mc:AlternateContent>"))
    section = document.sections[0]
    section.header.paragraphs[0].text = "Offer "
    section.header.paragraphs[0].add_run("12").font.strike = True
    section.header.paragraphs[0].add_run("13")
    section.first_page_header.paragraphs[0].text = "Switched off"
    assert lines(saved(document)) == ["Hello", "Urgent", "Offer 13"]


def test_what_is_not_read_is_named():
    document = word_document(paragraph("Hello"))
    document.add_picture(io.BytesIO(samples.picture()), width=Cm(2))
    assert notices(saved(document)) == ""
    document.add_picture(io.BytesIO(samples.picture()), width=Cm(12))
    document.add_comment(document.paragraphs[0].runs, "Is it?")
    assert notices(saved(document)) == "Left out of it: comments; pictures."


def test_a_document_of_word_on_the_web_is_read():
    members = unzipped(word(paragraph("Hello")))
    renamed = {name.replace("document.", "document2."): data for name, data in members.items()}
    renamed["_rels/.rels"] = members["_rels/.rels"].replace(b"word/document.", b"/word/document2.")
    assert lines(zipped(renamed)) == ["Hello"]
