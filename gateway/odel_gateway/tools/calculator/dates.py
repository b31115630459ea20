"""Moves a date by a duration, and counts the time between two."""

import re
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction

from dateutil.relativedelta import relativedelta
from text_to_num import alpha2digit

from odel.errors import InvalidInput
from odel_gateway.tools.calculator import moments, numbers

_SECONDS = {"second": 1, "sec": 1, "s": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600}
_DAYS = {"day": 1, "d": 1, "week": 7, "w": 7, "fortnight": 14}
_MONTHS = {"month": 1, "year": 12}
_UNIT = "|".join(_SECONDS | _DAYS | _MONTHS)
_TERM = rf"(\d+(?:\.\d+)?|an?\b|one\b) ?({_UNIT})s?\b"
_DURATION = rf"(?P<duration>(?:{_TERM}(?:,? (?:and )?)?)++)"
_WORDS = "|".join(("today", "now", "tomorrow", "yesterday", "ago", "next", "last", "time", *moments.WEEKDAYS))
_MENTION = rf"\b(?:{_WORDS}|{moments.MONTH}|{moments.CLOCK})\b|\b[12]\d{{3}}([-/])\d\d?\1\d\d?(?![\d.])|^in \d"
_DAY_OR_MONTH_FIRST = r"(?<![\d./-])(?:[0-3]?\d([-/.])[0-3]?\d\1(?:19|20)\d\d|[0-3]\d/0\d/\d\d|0\d/\d\d/\d\d)(?![\d.])"
_COUNT = rf"(?:how many |number of )?(?P<unit>{_UNIT})s? "
_SPANS = (
    rf"{_COUNT}(?:between|from) (?P<start>.+?) (?:and|to|until) (?P<end>.+)",
    rf"{_COUNT}(?:until|till|to) (?P<end>.+)",
    rf"{_COUNT}since (?P<start>.+)",
    rf"(?P<end>.+?)(?: - |(?<=[a-z])-|-(?=[a-z]|\d{{4}}-))(?!{_TERM})(?P<start>.+?)(?: in (?P<unit>{_UNIT})s?)?",
)
_SHIFTS = (
    rf"(?P<start>.+?) ?(?P<way>[-+]|plus|minus) ?{_DURATION}",
    rf"{_DURATION}(?P<way>from|after|before) (?P<start>.+)",
    rf"{_DURATION}(?P<way>ago|later)",
    rf"(?P<way>in) {_DURATION}",
)


def with_digits(text: str) -> str:
    """Number words are read only before a unit of time, since "second" is one of them too."""
    return re.sub(rf"(?i)[a-z -]+(?= (?:{_UNIT})s?\b)", lambda words: alpha2digit(words[0], "en", 0), text)


def mentioned_in(text: str) -> bool:
    return bool(re.search(_MENTION, text, re.I) or re.search(_DAY_OR_MONTH_FIRST, text))


def calculate(text: str, now: datetime) -> str:
    if re.search(_DAY_OR_MONTH_FIRST, text):
        raise InvalidInput("The order of day and month is ambiguous. Write year-month-day, as in 2027-02-01.")
    text = " ".join(re.sub(r"[()'\"]", " ", text.lower()).split())
    # As in a spreadsheet, a bare number moves a date by days.
    text = re.sub(r"^(today|\d{4}-\d\d-\d\d)( ?\+ ?| - )(\d{1,3})$", r"\1\2\3 days", text)
    try:
        for pattern in _SPANS:
            if found := re.fullmatch(pattern, text):
                return _span(found.groupdict(), now)
        if found := re.fullmatch(r"(.+) (?:in|to) ([a-z][a-z_/ -]*)", text):
            zone = moments.zone(found[2])
            moment = _moment(found[1], now)
            there = moment.astimezone(zone) if isinstance(moment, datetime) else _moment(found[1], now.astimezone(zone))
            return moments.show(there)
        return moments.show(_moment(text, now))
    except (ValueError, OverflowError):
        raise InvalidInput("There is no such date or time. Write year-month-day, in the years 1 to 9999.") from None


def _moment(text: str, now: datetime) -> date:
    for pattern in _SHIFTS:
        if found := re.fullmatch(pattern, text):
            start = found.groupdict().get("start")
            terms = re.findall(_TERM, found["duration"])
            timed = any(unit in _SECONDS for _, unit in terms)
            moment = _moment(start, now) if start else now if timed else now.date()
            sign = -1 if found["way"] in ("-", "minus", "before", "ago") else 1
            for amount, unit in terms:
                moment = _shifted(moment, sign * Fraction(1 if amount.isalpha() else amount), unit, now)
            return moment
    return moments.read(text, now)


def _shifted(moment: date, amount: Fraction, unit: str, now: datetime) -> date:
    """Hours really pass, whereas days keep the time on the clock when summer time begins or ends."""
    if unit in _SECONDS:
        start = _timed(moment, now)
        return (start.astimezone(UTC) + timedelta(seconds=float(amount * _SECONDS[unit]))).astimezone(start.tzinfo)
    count = amount * (_DAYS | _MONTHS)[unit]
    if count.denominator != 1:
        raise InvalidInput(f"Part of a {unit} is ambiguous. Write whole days or hours, as in now + 36 hours.")
    return moment + (relativedelta(days=int(count)) if unit in _DAYS else relativedelta(months=int(count)))


def _span(parts: dict[str, str], now: datetime) -> str:
    unit = parts["unit"]
    here = "now" if unit in _SECONDS else "today"
    start, end = (_moment(parts.get(side, here), now) for side in ("start", "end"))
    first, last = _timed(start, now), _timed(end, now)
    # A day without a year is the coming one after "until", and the past one after "since".
    if last < first and len(parts) == 2 and re.fullmatch(r"\D*\d\d?\D*", given := parts.get("end") or parts["start"]):
        year = relativedelta(years=int(bool(re.search(moments.MONTH, given))))
        first, last = (first, last + year) if "end" in parts else (first - year, last)
    if unit in _MONTHS:
        gap = relativedelta(last, first)
        years, months = (gap.years, gap.months) if unit == "year" else (0, gap.years * 12 + gap.months)
        return _listed(year=years, month=months, day=gap.days)
    seconds = round((last.astimezone(UTC) - first.astimezone(UTC)).total_seconds())
    if unit in _SECONDS:
        return _counted(Fraction(seconds, _SECONDS[unit]), unit)
    if unit or not (isinstance(start, datetime) or isinstance(end, datetime)):
        return _counted(Fraction((last.date() - first.date()).days, _DAYS[unit or "day"]), unit or "day")
    gap = relativedelta(seconds=seconds)
    return _listed(day=gap.days, hour=gap.hours, minute=gap.minutes, second=gap.seconds)


def _timed(moment: date, now: datetime) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time(), now.tzinfo)


def _counted(count: Fraction, unit: str) -> str:
    return f"{numbers.show(count)} {unit}{'s' * (abs(count) != 1 and len(unit) > 1)}"


def _listed(**counts: int) -> str:
    return ", ".join(_counted(Fraction(count), unit) for unit, count in counts.items() if count) or "0 days"
