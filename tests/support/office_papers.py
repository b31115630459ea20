"""Everyday documents, sheets and decks, with the ways in which their printed pages should differ from their text."""

import datetime
import io
import random
from dataclasses import dataclass

from docx.enum.section import WD_SECTION
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from tests.support.office_files import (
    HIDDEN,
    LOWERED,
    RAISED,
    STRUCK,
    add_text,
    deck_with_slide,
    field,
    item,
    list_definition,
    list_use,
    note_mark,
    paragraph,
    run,
    slide_run,
    table,
    text_box,
    word_document,
    workbook,
)
from tests.support.samples import picture

PAPERS = {}
DAY = datetime.datetime(2024, 5, 1, 13, 30)


@dataclass
class Paper:
    make: object
    suffix: str
    struck: str = ""
    """Printed with a line through it."""
    marks: str = ""
    """Printed beside the text: the marks of notes, page numbers and a chart's scale."""
    added: str = ""
    """Stored and not printed, or stored more often than printed."""


def paper(suffix, **differences):
    return lambda make: PAPERS.update({make.__name__: Paper(make, suffix, **differences)})


@paper("docx", struck="40 weekly")
def amended_contract():
    tracked = f'<w:ins w:id="1" w:author="Ann" w:date="2024-05-01T00:00:00Z">{run("monthly")}</w:ins>'
    return word_document(
        paragraph(
            "The fee is ",
            run("40", STRUCK),
            " ",
            run("55"),
            " euros, paid ",
            run("weekly", "<w:dstrike/>"),
            " ",
            tracked,
        ),
        paragraph(
            "The deposit is ", run("300", HIDDEN), "450 euros, ", run("not", '<w:u w:val="single"/>'), " refunded."
        ),
    )


@paper("docx")
def lease():
    numbering = list_definition(("decimal", "%1", 7), ("decimal", "%1.%2", 1), ("lowerLetter", "(%3)", 1))
    clauses = [("Rent", 0), ("Due monthly", 1), ("If late", 1), ("a fine", 2), ("notice", 2), ("Pets", 0), ("None", 1)]
    return word_document(*(item(*clause) for clause in clauses), numbering=numbering)


@paper("docx")
def statute():
    legal = "<w:isLgl/>"
    numbering = list_definition(
        ("upperRoman", "Article %1", 3), ("decimalZero", "Section %2", 9), ("upperLetter", "%3)", 25)
    )
    numbering += list_use(91, 90, start=11) + list_definition(
        ("decimal", "%1.", 1), ("decimal", "%1.%2", 1, legal), number=92
    )
    chance = random.Random(1)
    blocks = [item("Opening")]
    depth = 0
    for number in range(40):
        depth = chance.randint(0, min(depth + 1, 2))
        blocks += [item("Rule", depth, 90 if number < 30 else 91)] + [item("Aside", 0, 92)] * (number % 9 == 0)
        if number == 29:
            blocks.append(item("Annex", depth := 0, 91))
    return word_document(*blocks, numbering=numbering)


@paper("docx")
def lab_report():
    return word_document(
        paragraph(
            "We counted 10", run("6", RAISED), " cells in 25 cm", run("3", RAISED), " of H", run("2", LOWERED), "O."
        ),
        paragraph("On the 21", run("st", RAISED), " day the rate was 3.5 x 10", run("-4", RAISED), " at 37.2 degrees."),
    )


@paper("docx", marks="1 2 i", added="footnote endnote")
def essay():
    return word_document(
        paragraph("The mill was built in 1987", note_mark(2), " and sold for 950", note_mark(3), " pounds."),
        paragraph("It burnt down", note_mark(2, "endnote")),
        footnotes=[" Parish records, page 44.", " Net of tax."],
        endnotes=[" Arson was suspected."],
    )


@paper("docx")
def application_form():
    control = f"<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>{run('Ann Ek')}</w:sdtContent></w:sdt>"
    due = f'<w:fldSimple w:instr="DOCPROPERTY Due">{run("14 June 2024")}</w:fldSimple>'
    return word_document(
        paragraph("Name: ", control),
        paragraph("Due on ", due, "."),
        paragraph("Amount claimed: ", field("FORMTEXT", "412.80", '<w:name w:val="a"/><w:textInput/>')),
        paragraph("See ", field('HYPERLINK "https://example.org/terms"', "our terms")),
    )


@paper("docx", added="north 2024")
def sales_report():
    start, go_on = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    rows = [[("Region", start), ("2024", '<w:gridSpan w:val="2"/>')], [("", go_on), "Sales", "Cost"]]
    rows += [[("North", start), "1,200", "830"], [("", go_on), "1,450", "910"], ["South", "77", "65"]]
    return word_document(paragraph("Results of the year"), table(*rows), paragraph("All in euros."))


@paper("docx")
def nested_tables():
    inner = table(["size", "price"], ["small", "4.50"]) + paragraph("while stocks last")
    return word_document(table(["item", "offer"], ["tea", inner]), paragraph("Order by Friday."))


@paper("docx")
def letter():
    document = word_document(paragraph("Dear Ms Ek,", text_box("Reference 88/2024")), paragraph("thank you."))
    first = document.sections[0]
    first.header.paragraphs[0].text, first.footer.paragraphs[0].text = "Acme Ltd", "Company number 0451"
    first.even_page_header.paragraphs[0].text = "Never shown"
    second = document.add_section(WD_SECTION.NEW_PAGE)
    for margin, text in [(second.header, "Enclosure"), (second.footer, "Keep for six years")]:
        margin.is_linked_to_previous = False
        margin.paragraphs[0].text = text
    document.add_paragraph("Price list")
    return document


@paper("docx")
def handbook():
    document = word_document()
    document.add_heading("Größe, état και μέγεθος", 1)
    for text in ["Unpack", "Plug in", "Wait 15 minutes"]:
        document.add_paragraph(text, "List Number")
    document.add_paragraph("Цена: 1.234,50 €\tper year\nsecond line")
    document.add_paragraph("Keep dry", "List Bullet")
    return document


def _wide(book):
    for sheet in book:
        sheet.page_setup.orientation, sheet.sheet_properties.pageSetUpPr.fitToPage = "landscape", True
        for letter in "ABCDEFG":
            sheet.column_dimensions[letter].width = 32
    return book


@paper("xlsx")
def price_list():
    codes = [
        '"$"#,##0.00',
        "#,##0.00 [$€-407]",
        "[$£-809]#,##0;[Red]-[$£-809]#,##0",
        '_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"??_)',
    ]
    return _wide(
        workbook(
            ["dollars", "euros", "pounds", "books"], *([(n, code) for code in codes] for n in (99, -1234.5, 0, 2.675))
        )
    )


@paper("xlsx")
def address_book():
    rows = [
        ["zip", "phone", "weight", "code"],
        [(2134, "00000"), (5551234567, "(000) 000-0000"), (12, '0 "kg"'), ("007", "@")],
    ]
    return _wide(workbook(*rows))


@paper("xlsx")
def timesheet():
    dates = [(DAY, code) for code in ["dd.mm.yyyy", "dd/mm/yy", "d mmmm yyyy", "ddd d mmm", "yyyy-mm-dd hh:mm"]]
    times = [(1.5625, code) for code in ["[h]:mm", "hh:mm:ss", "h:mm AM/PM", "[mm]:ss"]]
    return _wide(workbook(list("abcde"), dates, times))


@paper("xlsx")
def measurements():
    chance = random.Random(2)
    codes = ["0", "0.000", "0.0%", "0.00E+00", '#,##0.0,"k"', "#,##0", "0.0#"]
    rows = [[(round(chance.uniform(1, 9) * 10 ** chance.randint(-1, 5), 4), code) for code in codes] for _ in range(25)]
    return _wide(workbook(list("abcdefg"), *rows, [(2.75, "# ?/?")]))


@paper("xlsx", added="north 2024")
def budget():
    rows = [["Budget"], ["Region", 2024], [None, "Sales", "Cost"], ["North", 10, 21], [None, 32, 43]]
    rows.append(["Total", "=SUM(B4:B5)", ("=SUM(C4:C5)/7", "0.00")])
    rows.append(["Check", '=IF(B6>5,"fine","low")', "=B6>C6"])
    return _wide(workbook(*rows, merged=["A1:C1", "B2:C2", "A2:A3", "A4:A5"]))


@paper("xlsx", struck="40 70", added="sheet")
def stock_list():
    fee = CellRichText(TextBlock(InlineFont(strike=True), "40"), " 55")
    area = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = _wide(
        workbook(["part", "margin", "fee", "count"], ["bolt", 11, 12, 13], ["nut", 14, fee, area], ["pin", 15, 70, 16])
    )
    book.active["C4"].font = Font(strike=True)
    book.active.column_dimensions["B"].hidden = book.active.row_dimensions[2].hidden = True
    book.active.oddFooter.left.text = "Counted by Ann"
    book.create_sheet("Old").append(["obsolete"])
    book["Old"].sheet_state = "hidden"
    return book


@paper("pptx", added="pause here")
def pitch():
    deck, slide = deck_with_slide(layout=0)
    slide.shapes.title.text, slide.placeholders[1].text = "Acme in 2025", "Growth of 12.5%"
    slide.notes_slide.notes_text_frame.text = "Pause here"
    spare = deck.slides.add_slide(deck.slide_layouts[1])
    spare.shapes.title.text = "Spare figures"
    spare.element.set("show", "0")
    return deck


@paper("pptx")
def agenda():
    deck, slide = deck_with_slide()
    steps = [(0, "arabicPeriod", "Welcome"), (1, "alphaLcParenR", "Coffee"), (1, "alphaLcParenR", "Names")]
    steps += [(0, "arabicPeriod", "Budget"), (1, "romanUcPeriod", "Income"), (1, "romanUcPeriod", "Spending")]
    point = '<a:p><a:pPr lvl="{}" marL="900000" indent="-600000"><a:buAutoNum type="{}"/></a:pPr>{}</a:p>'
    add_text(slide, "".join(point.format(level, scheme, slide_run(text)) for level, scheme, text in steps))
    return deck


@paper("pptx", struck="40")
def offer():
    deck, slide = deck_with_slide()
    fee = slide_run("Now ") + slide_run("40", 'strike="sngStrike"') + slide_run(" 55 euros for 10")
    add_text(slide, f"<a:p>{fee}{slide_run('6', 'baseline=' + repr('30000'))}{slide_run(' calls')}</a:p>")
    group = slide.shapes.add_group_shape().shapes
    for top, text in [(8, "Sign up"), (11, "Pay later")]:
        group.add_textbox(Cm(1), Cm(top), Cm(9), Cm(2)).text_frame.text = text
    box = slide.shapes.add_textbox(Cm(1), Cm(16), Cm(9), Cm(2))
    box.text_frame.text = "Confidential"
    deck.slide_master.shapes._spTree.append(box.element)
    return deck


@paper("pptx", added="north")
def quarterly_table():
    deck, slide = deck_with_slide(layout=5)
    slide.shapes.title.text = "Second quarter"
    grid = slide.shapes.add_table(3, 3, Cm(1), Cm(5), Cm(20), Cm(6)).table
    for cell, text in zip(
        grid.iter_cells(), ["region", "month", "sales", "North", "May", "1,200", "", "June", "980"], strict=True
    ):
        cell.text = text
    grid.cell(1, 0).merge(grid.cell(2, 0))
    return deck


@paper("pptx")
def market_chart():
    deck, slide = deck_with_slide()
    data = CategoryChartData(number_format="#,##0.0")
    data.categories = ["North", "South"]
    data.add_series("Orders", [1234.5, 987])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Cm(1), Cm(1), Cm(20), Cm(15), data).chart
    chart.chart_title.text_frame.text = "Market"
    chart.value_axis.visible, chart.has_legend, chart.plots[0].vary_by_categories = False, True, False
    chart.series[0].data_labels.show_value = True
    return deck


def marked_up_document():
    """With what a printed page does not show as words."""
    deleted = (
        '<w:del w:id="1" w:author="Ann" w:date="2024-05-01T00:00:00Z"><w:r><w:delText>40</w:delText></w:r></w:del>'
    )
    above, below = (f"<m:r><m:t>{term}</m:t></m:r>" for term in ("a+1", "2"))
    document = word_document(
        paragraph("The fee is ", deleted, "55 euros."),
        paragraph("The share is ", f"<m:oMath><m:f><m:num>{above}</m:num><m:den>{below}</m:den></m:f></m:oMath>"),
        paragraph(field("FORMCHECKBOX", form="<w:checkBox><w:sizeAuto/><w:checked/></w:checkBox>"), " Agreed"),
        paragraph("5 ", run("m", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'), "g"),
    )
    document.add_comment(document.paragraphs[0].runs[0], "Too dear")
    document.add_picture(io.BytesIO(picture()), Cm(10))
    return document


def marked_up_sheet():
    part = CellRichText("bolt 😀 10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = workbook(["part", "cost", "check"], [part, (12, ";;;"), "=1/0"])
    book.active["A1"].comment = Comment("Too dear", "Ann")
    book.active.add_image(Image(io.BytesIO(picture((400, 400)))), "B5")
    return book
