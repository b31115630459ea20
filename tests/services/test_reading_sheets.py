import datetime

import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.support.office_files import saved, workbook
from tests.support.reading import lines, notices, read

MAY_DAY = datetime.date(2024, 5, 1)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (2134, "00000", "02134"),
        (99, '"$"#,##0.00', "$99.00"),
        (12, '0 "kg"', "12 kg"),
        (datetime.timedelta(hours=37.5), "[h]:mm", "37:30"),
        (-1234.5, "#,##0.00 [$€-407];(#,##0.00 [$€-407])", "(1,234.50 €)"),
        (2.675, "0.00", "2.68"),
        (0.1234, "0.0%", "12.3%"),
        (1_500_000, '0.0,,"M"', "1.5M"),
        (MAY_DAY, "dd.mm.yyyy", "01.05.2024"),
        (MAY_DAY, "d mmm yy", "1 May 24"),
        (MAY_DAY, "mm-dd-yy", "2024-05-01"),
        (-3, "yyyy-mm-dd", "-3"),
        (True, "General", "TRUE"),
        (4012345678901, "General", "4012345678901"),
        ("n/a", "0.00", "n/a"),
        ("007", "@", "007"),
    ],
)
def test_a_cell_reads_as_its_number_format_shows_it(value, code, shown):
    assert lines(saved(workbook(["value"], [(value, code)]))) == ["value", shown]


def test_dates_of_a_workbook_that_counts_from_1904():
    book = workbook([MAY_DAY])
    book.epoch = CALENDAR_MAC_1904
    assert lines(saved(book)) == ["2024-05-01"]


@pytest.mark.parametrize("corner", [["Region", None], [None, "Region"]])
def test_merged_cells_label_every_row_and_column_that_they_cover(corner):
    rows = [["Results"], [corner[0], 2024, None, 2025], [corner[1], "Sales", "Cost", "Sales", "Cost"]]
    rows += [["North", 1, 2, 3, 4], [None, 5, 6, "closed"], ["South", 7, None, 8, 9]]
    data = saved(workbook(*rows, merged=["A1:E1", "B2:C2", "D2:E2", "A4:A5", "D5:E5", "B6:C6"]))
    assert lines(data) == [
        "Results",
        "Region | 2024 Sales | 2024 Cost | 2025 Sales | 2025 Cost",
        "North | 1 | 2 | 3 | 4",
        "North | 5 | 6 | closed | closed",
        "South | 7 |  | 8 | 9",
    ]
    assert "3 rows of data and 5 columns" in read(data).overview


def test_a_wide_heading_does_not_take_the_first_row_of_data():
    data = saved(workbook(["Name", None, "Age"], ["Ann", "Ek", 34], ["Bo", "Li", 51], merged=["A1:B1"]))
    assert lines(data) == ["Name | Name | Age", "Ann | Ek | 34", "Bo | Li | 51"]


def test_struck_and_raised_text_in_cells():
    fee = CellRichText(TextBlock(InlineFont(strike=True), "40"), "55")
    count = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = workbook(["fee", "count", "old"], [fee, count, 70])
    book.active["C2"].font = Font(strike=True)
    assert lines(saved(book)) == ["fee | count | old", "55 | 10^6"]
    assert "struck-out" in notices(saved(book))


def test_hidden_rows_columns_and_sheets_are_left_out_with_a_notice():
    book = workbook(["part", "margin", "price"], ["bolt", 1, 2], ["nut", 3, 4])
    book.active.column_dimensions["B"].hidden = book.active.row_dimensions[2].hidden = True
    book.create_sheet("Old").append(["cost"])
    book["Old"].sheet_state = "hidden"
    book.active.oddHeader.center.text = "Prices && terms &P"
    assert lines(saved(book)) == ["Sheet", "part | price", "nut | 4", "Prices & terms"]
    assert notices(saved(book)) == "Left out of it: hidden rows, columns or sheets."


def test_cells_that_lie_far_apart_make_a_small_table():
    book = workbook(["a"])
    book.active["XFD1048576"] = "b"
    assert lines(saved(book), max_characters=20) == ["a", " | b"]


def test_an_old_workbook_is_read_as_it_is_shown():
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("Costs"), book.add_sheet("Old")
    sheet.header_str, sheet.footer_str, hidden.visibility = b"", b"&LBy Ann&R&P", 1
    hidden.write(0, 0, "obsolete")
    for column, name in enumerate(["region", "zip", "fee", "margin"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "North")
    sheet.write(1, 1, 2134, xlwt.easyxf(num_format_str="00000"))
    sheet.write_rich_text(1, 2, [("40", xlwt.easyfont("struck_out on")), ("55", xlwt.easyfont(""))])
    sheet.write(2, 1, 45413, xlwt.easyxf(num_format_str="M/D/YY"))
    sheet.write_rich_text(2, 2, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.col(3).hidden = True
    data = saved(book)
    assert lines(data) == ["Costs", "region | zip | fee", "North | 02134 | 55", "North | 2024-05-01 | 10^6", "By Ann"]
    assert notices(data) == "Left out of it: struck-out or deleted text; hidden rows, columns or sheets."
