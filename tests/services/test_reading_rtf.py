"""With the markup of Word, WordPad and TextEdit. What LibreOffice saves is in tests/deployment."""

import pytest

from benchmarks.reading.inputs import rtf
from odel.errors import InvalidInput
from tests.support.reading import lines, notices, read

FONTS = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset2 Symbol;}\f3\fcharset128 Gothic;}"
FRACTION = r"{\mmath{\*\moMath{\mf{\mfPr{\mctrlPr\f0 }}{\mnum{\mr\mscr0 a+1}}{\mden{\mr 2}}}}{\mmathPict{\pict 00}}}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"Fee \strike 40\strike0 55{\v 9}{\deleted 8}", ["Fee 55"]),
        (r"10\super 6\nosupersub  of H{\sub 2}O and 2{\up6 3}", ["10^6 of H2O and 2^3"]),
        (r"\'a35 {\f1 \'c4\'e0} 5 {\f2 m}g {\f3 \'93\'fa\'96\{}", ["£5 Да 5 μg 日本"]),
        (r"\u8364?5 \u-10179?\u-8704? {\uc2\u26085\'93\'fa}\uc0\u233 t", ["€5 😀 日ét"]),
        ("one\\\ntwo\r\n more\\line three \\{a\\\\\\}", ["one", "two more", r"three {a\}"]),
        (r"{\info{\title Old}}{\*\generator Pad;}{\*\new \bin3 }}}}Text", ["Text"]),
        (r"{\listtext 7.2\tab}Pets\par{\pntext\f2\'b7\tab}None", ["7.2 Pets", "- None"]),
        (r"1987{\super\chftn}{\footnote{\super\chftn} Records.} on", ["1987 on", "Footnote 1: Records."]),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt terms}}", ["terms"]),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Yes", ["☒ Yes"]),
        (r"{\field{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl Red}{\*\ffl Blue}}}}{\fldrslt}}", ["Blue"]),
        (f"It is {FRACTION}", ["It is (a+1)/2"]),
        (r"{\headerf Off\par}{\headerr Acme\par}{\footer 3\par}Text", ["Text", "Acme"]),
        (r"A{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt Box\par}}{\shprslt Box}}", ["A", "Box"]),
    ],
)
def test_text_is_read_as_it_is_shown(body, expected):
    assert lines(rtf(FONTS + body)) == expected


def test_merged_cells_keep_their_labels_though_the_rows_edges_differ():
    rows = [
        r"\trowd\clvmgf\cellx1000\clmgf\cellx2000\clmrg\cellx3000\intbl Region\cell 2024\cell\cell\row",
        r"\intbl\cell Sales\cell Cost\cell{\trowd\clvmrg\cellx1010\cellx1990\cellx3000\row}",
        r"\trowd\clvmgf\cellx1000\cellx2000\cellx3000\intbl North\cell 1\cell 2\cell\row",
        r"\trowd\clvmrg\cellx1000\cellx3000\intbl\cell closed\cell\row\pard After",
    ]
    assert lines(rtf("".join(rows))) == [
        "Region | 2024 Sales | 2024 Cost",
        "North | 1 | 2",
        "North | closed | closed",
        "After",
    ]


def test_what_is_left_out_is_named_but_for_a_logo():
    picture = r"A{{\*\shppict{{\pict\picwgoal{0}\pichgoal{0} 00ff}}}}"
    assert notices(rtf(picture.format(500))) == ""
    left_out = picture.format(5000) + r"{\strike a}{\*\annotation b}{\object{\*\objdata 00}{\result c}}"
    assert notices(rtf(left_out)) == "Left out of it: struck-out or deleted text; comments; pictures; embedded objects."


def test_wordpads_last_byte_is_no_fault_but_a_missing_end_is():
    assert lines(rtf("Text") + "\r\n\0") == ["Text"]
    with pytest.raises(InvalidInput, match="cut short"):
        read(rtf("Text")[:-1])
