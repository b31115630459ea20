"""A cell's value as its number format shows it."""

import re
from functools import cache

from xlfmt import format_value

GENERAL = "General"
_DATE, _DATE_AND_TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm"
_LONGEST_CODE = 255

# Files name these by number alone. The short date follows the viewer's region, so it is given in the one clear form.
BUILT_IN = {
    **dict(enumerate([GENERAL, "0", "0.00", "#,##0", "#,##0.00"])),
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict(enumerate(["0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??", _DATE, "d-mmm-yy", "d-mmm", "mmm-yy"], start=9)),
    **dict(enumerate(["h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss", _DATE_AND_TIME], start=18)),
    **dict.fromkeys([*range(27, 32), 36, *range(50, 59)], _DATE),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    **dict(enumerate(["mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"], start=45)),
}


def shown(value: float | str, code: str, *, from_1904: bool = False) -> str:
    if code and code.lower() not in ("general", "@") and len(code) <= _LONGEST_CODE:
        try:
            text = str(format_value(value, _with_literal_dots(code), date1904=from_1904))
        except (ValueError, ArithmeticError):
            text = "#"
        # Excel fills a cell with # when its format cannot show the value, such as a negative date.
        if set(text) != {"#"}:
            return text
    return value if isinstance(value, str) else f"{value:.15g}"


@cache
def _with_literal_dots(code: str) -> str:
    """xlfmt takes the dots of dd.mm.yyyy for decimal points, and drops them."""
    return re.sub(r'("[^"]*"|\\.|\[[^]]*])|(?<=[dmyh])\.', lambda found: found[1] or r"\.", code, flags=re.I)
