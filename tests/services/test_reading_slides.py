import pytest
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.office_files import add_smart_art, add_text, deck_with_slide, saved, slide_run, unzipped, zipped
from tests.support.reading import lines, notices


def test_smart_art_is_an_outline():
    deck, slide = deck_with_slide()
    add_smart_art(slide, ("Ann", 0), ("Sales", 1), ("Works", 1), ("Bo", 2))
    assert lines(saved(deck)) == ["- Ann", "  - Sales", "    - Bo", "  - Works"]


def test_struck_raised_and_numbered_text_and_equations():
    deck, slide = deck_with_slide()
    fee = slide_run("40", 'strike="sngStrike"') + slide_run("55")
    count = slide_run("10") + slide_run("6", 'baseline="30000"')
    numbered = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    power = "<m:sSup><m:e><m:r><m:t>\U0001d465</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup>"
    equation = f'<a14:m xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main">{power}</a14:m>'
    add_text(slide, f"<a:p>{numbered}{fee}</a:p><a:p>{numbered}{count}</a:p><a:p>{equation}</a:p>")
    assert lines(saved(deck)) == ["b) 55", "c) 10^6", "x^2"]
    assert "struck-out" in notices(saved(deck))


def test_a_title_comes_first_by_the_place_that_its_layout_gives_it():
    deck, slide = deck_with_slide(layout=1)
    slide.shapes.title.text, slide.placeholders[1].text = "Title", "Body"
    add_text(slide, f"<a:p>{slide_run('Between')}</a:p>", top=3)
    assert lines(saved(deck)) == ["Title", "Between", "Body"]


def test_hidden_slides_and_shapes_are_left_out_with_a_notice():
    deck, slide = deck_with_slide()
    hidden = deck.slides.add_slide(deck.slide_layouts[6])
    for owner, text in [(slide, "Old"), (slide, "Shown"), (hidden, "Spare")]:
        add_text(owner, f"<a:p>{slide_run(text)}</a:p>")
    hidden.element.set("show", "0")
    slide.shapes[0].element[0][0].set("hidden", "1")
    assert (lines(saved(deck)), notices(saved(deck))) == (["Shown"], "Left out of it: hidden text; hidden slides.")


def test_merged_cells_of_a_table():
    deck, slide = deck_with_slide()
    table = slide.shapes.add_table(3, 2, 0, 0, 100, 100).table
    for cell, text in zip(table.iter_cells(), ["region", "sales", "North", "1", "", "2"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert lines(saved(deck)) == ["region | sales", "North | 1", "North | 2"]


@pytest.mark.parametrize("kind", [b"barChart", b"bar3DChart"])
def test_a_chart_is_the_table_of_its_data(kind):
    deck, slide = deck_with_slide()
    data = CategoryChartData(number_format="0%")
    data.categories = ["North", "South"]
    data.add_series("Share", [0.25, None])
    data.add_series("Goal", [0.3, 0.7])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 100, 100, data).chart
    chart.chart_title.text_frame.text = "Market"
    members = {name: member.replace(b"barChart", kind) for name, member in unzipped(saved(deck)).items()}
    assert lines(zipped(members)) == ["Market", " | Share | Goal", "North | 25% | 30%", "South |  | 70%"]


def test_a_scatter_chart_keeps_both_coordinates():
    deck, slide = deck_with_slide()
    data = XyChartData()
    data.add_series("Load").add_data_point(1.5, 20)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 100, 100, data)
    assert lines(saved(deck)) == [" | Load", "1.5 | 20"]
