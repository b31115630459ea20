import contextlib
import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel.errors import InvalidInput
from odel_gateway.tools.calculator import evaluate

NOW = datetime(2026, 12, 29, 22, 45, tzinfo=ZoneInfo("Europe/Berlin"))
RESULTS = {
    "0.1+0.2": "0.3",
    "2^100": str(2**100),
    "25!": str(math.factorial(25)),
    "6 \N{MULTIPLICATION SIGN} 7 ÷ 4 =": "10.5",
    "What is 12 x 12?": "144",
    "-2^2 + 2(3 + 4)": "10",
    "1/3": "0.333333333333",
    "floor(1/3*3)": "1",
    "math.sqrt(1,024)": "32",
    "round(2.675, 2)": "2.68",
    "round(2,340 * 0.175, 0)": "410",
    "max(1,5) + min([4, 2]) + abs(-1)": "8",
    "sum(1,200, 3,400)": "4600",
    "$1,299.99 * 3": "3899.97",
    "1.5 million / 3": "500000",
    "log(e) + log10(1000) + log(8, 2)": "7",
    "sin(pi)": "0",
    "sin(30°)": "0.5",
    "(-8)^(1/3)": "-2",
    "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23",
    "17.5% of 2,340": "409.5",
    "17.5% * 2340": "409.5",
    "80 + 15%": "92",
    "80 - 15%": "68",
    "80 + 15% of 200": "110",
    "20% off $80": "64",
    "7 % 3": "1",
    "7%3": "1",
    "100/5/2": "10",
    "today + 45 days": "Friday, 12 February 2027 (2027-02-12)",
    "forty-five days from today": "Friday, 12 February 2027 (2027-02-12)",
    "in two weeks": "Tuesday, 12 January 2027 (2027-01-12)",
    "2026-12-29 + 45": "Friday, 12 February 2027 (2027-02-12)",
    "today - 7": "Tuesday, 22 December 2026 (2026-12-22)",
    "45 days from today": "Friday, 12 February 2027 (2027-02-12)",
    "2026-12-29 + 3 weeks": "Tuesday, 19 January 2027 (2027-01-19)",
    "January 31, 2027 + 1 month - 2 days": "Friday, 26 February 2027 (2027-02-26)",
    "3 months ago": "Tuesday, 29 September 2026 (2026-09-29)",
    "today - 1 week and 2 days": "Sunday, 20 December 2026 (2026-12-20)",
    "tomorrow": "Wednesday, 30 December 2026 (2026-12-30)",
    "next friday": "Friday, 1 January 2027 (2027-01-01)",
    "next Tuesday": "Tuesday, 5 January 2027 (2027-01-05)",
    "today in Tokyo": "Wednesday, 30 December 2026 (2026-12-30)",
    "2027-03-01 - today": "62 days",
    "2027-03-01 - 2027-01-04 in weeks": "8 weeks",
    "days between 2027-01-01 and 1 March 2027": "59 days",
    "days until March 1": "62 days",
    "years since 1990-05-17": "36 years, 7 months, 12 days",
    "17:30 - 9:15": "8 hours, 15 minutes",
    "now": "Tuesday, 29 December 2026, 22:45 Europe/Berlin (2026-12-29T22:45:00+01:00)",
    "now + 90 minutes": "Wednesday, 30 December 2026, 00:15 Europe/Berlin (2026-12-30T00:15:00+01:00)",
    "now in Asia/Tokyo": "Wednesday, 30 December 2026, 06:45 Asia/Tokyo (2026-12-30T06:45:00+09:00)",
    "2027-03-28 01:30 + 1 hour": "Sunday, 28 March 2027, 03:30 Europe/Berlin (2027-03-28T03:30:00+02:00)",
    "5 miles to km": "8.04672 km",
    "70 F in C": "21.1111111111 °C",
    "32°F to °C": "0 °C",
    "-40 degrees Celsius to Fahrenheit": "-40 °F",
    "2 kg + 300 g": "2.3 kg",
    "5 ft 10 in in cm": "177.8 cm",
    "2.54 cm to in": "1 in",
    "100 km / 2 h": "50 km/h",
    "60 mph to km/h": "96.56064 km/h",
    "1/2 cup to tbsp": "8 tbsp",
    "100 square feet to m^2": "9.290304 m^2",
    "1 acre to sq ft": "43560 ft^2",
    "87120 sq ft to acres": "2 acres",
    "3 * 10^8 m/s to km/s": "300000 km/s",
    "2 GB to mb": "2000 MB",
    "3 weeks in days": "21 days",
}
REFUSALS = {
    "01/02/2027": "year-month-day",
    "2027-02-30": "no such date",
    "2027-13-01": "no such date",
    "today + 99999999999 years": "no such date",
    "today + 1.5 months": "ambiguous",
    "now + 5": "cannot be read",
    "now in Atlantis": "time zone",
    "1,5": "ambiguous",
    "max(1,200)": "one number or several",
    "15% 80": "ambiguous",
    "100 USD to EUR": "Exchange rates",
    "$5 + €3": "Exchange rates",
    "1/0": "zero",
    "tan(pi/2)": "zero",
    "sqrt(-1)": "cannot take",
    "5 kg to km": "units",
    "5k * 2": "no known unit",
    "open(1)": "function",
    "(1).real": "cannot be read",
    "": "cannot be read",
    "9**9**9": "too large",
    "9**9**9 m to km": "too large",
    "1 m to km**9**9**9": "too large",
    "(1 hour)**999999999 to s": "too large",
    "1e999999999": "too large",
    "factorial(99999999)": "too large",
    "round(1, 999999999)": "too large",
    "[1] * 999999999": "do not fit",
    "-" * 400 + "1": "nested",
    "(" * 240 + "1" + ")" * 240: "cannot be read",
    "1+" * 5000: "characters",
}
PIECES = """
    0 1 9 2.5 1e308 999 1,000 + - * / // ^ % ! ( ) [ ] , = $ ° pi sqrt( round( sum( max( log( lcm( quantity(
    km kg F C dB hour days months to in of ago from today now friday may 2027-01-31 9:30 UTC until
"""


@pytest.mark.parametrize(("expression", "result"), RESULTS.items())
def test_the_result_is_right(expression, result):
    assert evaluate(expression, NOW) == result


@pytest.mark.parametrize(("expression", "cause"), REFUSALS.items(), ids=lambda text: text[:30])
def test_a_refusal_names_its_cause(expression, cause):
    with pytest.raises(InvalidInput, match=cause):
        evaluate(expression, NOW)


@given(
    st.text() | st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES.split()), max_size=8))
)
def test_nothing_else_is_raised(expression):
    with contextlib.suppress(InvalidInput):
        assert evaluate(expression, NOW)
