"""Reads and writes one day or one time, and finds time zones."""

import re
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser
from dateutil.relativedelta import relativedelta

from odel.errors import InvalidInput

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = "(?:{})".format("|".join(name.lower() for names in parser.parserinfo.MONTHS for name in names))
CLOCK = r"\d{1,2}(?::\d\d){1,2}(?: ?[ap]m)?|\d{1,2} ?[ap]m|noon|midnight"
UNREADABLE = (
    "That date cannot be read. Write as in 2027-02-01 + 3 weeks, next friday, or days between today and 2027-03-01."
)

_WEEKDAY = "|".join(WEEKDAYS)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_SPELT = rf"(?:{_DAY} (?:of )?{MONTH}|{MONTH} {_DAY})(?:,? ?\d{{4}})?|\d{{4}}[-/]\d\d?[-/]\d\d?"
_NEAR = {"": 0, "today": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2, "day before yesterday": -2}
_REGIONS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")


def read(text: str, now: datetime) -> date:
    """A day, or a zone-aware datetime if the text gives a time."""
    if text in ("now", "time", "current time"):
        return now
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ][\d:.]+(z|[-+]\d\d:\d\d)", text):
        return datetime.fromisoformat(text.upper())
    if timed := re.fullmatch(rf"(?:(.+?)(?:,? at |,? |(?<=\d)t))??({CLOCK})", text):
        clock = {"noon": time(12), "midnight": time(0)}.get(timed[2]) or parser.parse(timed[2]).time()
        return datetime.combine(_day(timed[1] or "", now.date()), clock, now.tzinfo)
    return _day(text, now.date())


def show(moment: date) -> str:
    day = f"{moment:%A}, {moment.day} {moment:%B} {moment.year}"
    if not isinstance(moment, datetime):
        return f"{day} ({moment.isoformat()})"
    return f"{day}, {moment:%H:%M} {moment.tzinfo} ({moment.isoformat(timespec='seconds')})"


def zone(name: str) -> ZoneInfo:
    if key := _zones().get(name.replace(" ", "_")):
        return ZoneInfo(key)
    raise InvalidInput(f"'{name[:40]}' is no known time zone. Write one such as Asia/Tokyo, America/New_York or UTC.")


def _day(text: str, today: date) -> date:
    text = text.removeprefix("the ")
    if text in _NEAR:
        return today + timedelta(_NEAR[text])
    if found := re.fullmatch(rf"(?:(next|last|this) )?({_WEEKDAY})", text):
        ahead = (WEEKDAYS.index(found[2]) - today.weekday()) % 7
        return today + timedelta({"next": ahead or 7, "last": ahead - 7}.get(found[1], ahead))
    if found := re.fullmatch(r"(next|last) (week|month|year)", text):
        step = relativedelta(days=7) if found[2] == "week" else relativedelta(months=1 if found[2] == "month" else 12)
        return today + step if found[1] == "next" else today - step
    # Dateutil makes a date of almost anything, so it sees only the forms that have one meaning.
    if found := re.fullmatch(rf"(?:(?:{_WEEKDAY}),? )?({_SPELT})", text):
        if numeric := re.fullmatch(r"(\d+)\D(\d+)\D(\d+)", found[1]):
            return date(*map(int, numeric.groups()))
        spelt = found[1] if re.search(r"\d{4}", found[1]) else f"{found[1]} {today.year}"
        return parser.parse(spelt.replace(",", ", ")).date()
    raise InvalidInput(UNREADABLE)


@cache
def _zones() -> dict[str, str]:
    """Abbreviations such as EST are left out, because they ignore summer time."""
    keys = sorted(key for key in available_timezones() if "/" in key)
    cities = {key.rpartition("/")[2].lower(): key for key in keys if key.startswith(_REGIONS)}
    return cities | {key.lower(): key for key in keys} | {"utc": "UTC", "gmt": "UTC"}
