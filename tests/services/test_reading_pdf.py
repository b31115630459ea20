import pytest

from tests.support.reading import lines, notices

LABEL = "BT /F 10 Tf 20 700 Td (Amount claimed:) Tj ET"
FIELD = "/Subtype /Widget /T (a) /Rect [100 696 200 710]"


def pdf(content, *annotations, form=True):
    references = " ".join(f"{5 + number} 0 R" for number in range(len(annotations)))
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    objects = [
        f"<</Type /Catalog /Pages 2 0 R {f'/AcroForm <</Fields [{references}]>>' * form}>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {font} /Contents 4 0 R /Annots [{references}]>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        *(f"<</Type /Annot {annotation}>>" for annotation in annotations),
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        (f"{FIELD} /FT /Tx /V (412.80)", " 412.80"),
        (f"{FIELD} /FT /Ch /Ff 131072 /Opt [[(1) (All)] [(2) (Half)]] /V (2)", " Half"),
        (f"{FIELD} /FT /Btn /V /Yes /AS /Yes /AP <</N <</Yes 4 0 R>>>>", " ☒"),
        (f"{FIELD} /FT /Btn /V /Off /AS /Off /AP <</N <</Yes 4 0 R>>>>", " ☐"),
        (f"{FIELD} /FT /Tx /V (412.80) /F 2", ""),
        (f"{FIELD} /FT /Tx /V (secret) /Ff 8192", ""),
        ("/Subtype /FreeText /Rect [100 696 200 710] /Contents (412.80)", " 412.80"),
    ],
)
def test_an_entry_in_a_form_stands_beside_its_label(annotation, shown):
    assert lines(pdf(LABEL, annotation)) == [f"Amount claimed:{shown}"]


def test_a_field_is_read_though_its_form_was_lost():
    assert lines(pdf(LABEL, f"{FIELD} /FT /Tx /V (412.80)", form=False)) == ["Amount claimed: 412.80"]


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 750 0 cm"])
def test_raised_and_lowered_figures_stay_apart(turn):
    pieces = "(10) Tj /F 6 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( of 101) Tj /F 6 Tf -2 Ts (2) Tj"
    pieces += " /F 10 Tf 0 Ts ( A) Tj /F 7 Tf (BC) Tj"
    assert lines(pdf(f"{turn} BT /F 10 Tf 20 700 Td {pieces} ET")) == ["10^6 of 101_2 ABC"]


@pytest.mark.parametrize(
    ("drawn", "annotations", "shown"),
    [
        ("0.5 w 20 703 m 31 703 l S", [], "55 euros"),
        ("20 702.7 11 0.6 re f", [], "55 euros"),
        ("", ["/Subtype /StrikeOut /Rect [20 698 31 709] /QuadPoints [20 709 31 709 20 698 31 698]"], "55 euros"),
        ("0.5 w 20 698.5 m 31 698.5 l S", [], "4055 euros"),
        ("0.5 w 0 703 m 500 703 l S", [], "4055 euros"),
    ],
)
def test_a_stroke_through_text_removes_it_and_an_underline_or_a_grid_line_does_not(drawn, annotations, shown):
    data = pdf(f"BT /F 10 Tf 20 700 Td (4055 euros) Tj ET {drawn}", *annotations)
    assert lines(data) == [shown]
    assert ("struck-out" in notices(data)) == (shown == "55 euros")


@pytest.mark.parametrize(
    "content",
    [
        # The large letter makes the line so high that the underline runs near its middle.
        "BT /F 10 Tf 20 700 Td (not ) Tj /F 19 Tf -8 Ts (X) Tj ET 0.5 w 20 698.5 m 34 698.5 l S",
        "BT /F 10 Tf 20 700 Td (x= ) Tj /F 7 Tf 4 Ts (1) Tj 13.6 0 Td -3.5 Ts (3) Tj ET 0.4 w 33 702.7 m 38 702.7 l S",
    ],
)
def test_an_underline_or_a_fractions_bar_in_a_formula_removes_nothing(content):
    assert notices(pdf(content)) == ""


def test_what_is_not_read_is_named():
    picture = "q 300 0 0 200 20 300 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    data = pdf(
        f"{LABEL} BT /F 10 Tf 900 700 Td (Off) Tj ET {picture}", "/Subtype /Text /Rect [0 0 9 9] /Contents (Why?)"
    )
    assert (lines(data), notices(data)) == (["Amount claimed:"], "Left out of it: hidden text; comments; pictures.")
