"""Finding the period that a question names, such as "in May", "on 3 March 2026" or "last week"."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from eunoe.system import clock

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_UNIT, _COUNT = f"(?P<unit>{'|'.join(_DAYS)})", rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
# A bare month or year needs a word before it: "may" and "march" are verbs, and 2048 is a size.
_LEAD = "(?:in|during|of|last|early|late|mid|around)[ -]"
_CALENDAR = (
    rf"{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    _LEAD + _MONTH,
    _LEAD + _YEAR,
)
_RELATIVE = (
    rf"{_COUNT} {_UNIT}s? (?P<ago>ago)",
    rf"(?:last|past) {_COUNT} {_UNIT}s",
    rf"(?P<which>last|past|this) {_UNIT}",
    rf"(?:on|last) (?P<weekday>{'|'.join(_WEEKDAYS)})",
    r"(?P<which>yesterday|last night|today|this morning)",
)
_MENTIONED_FOR = 7  # days: people speak of what happened on a date for about a week

Days = tuple[date, date]  # the first, and the one after the last


class Period(NamedTuple):
    """The words of a question that name a time, and the spans of time that they mean."""

    phrase: str
    spans: list[tuple[float, float]]  # more than one when the year is left open


def find_period(question: str, years: Sequence[int]) -> Period | None:
    """Return the period that a question names, in local days. A date without a year may be in any of `years`."""
    today = date.fromtimestamp(clock.now())
    for pattern in (*_CALENDAR, *_RELATIVE):
        if found := re.search(rf"(?i)(?<![\w./-]){pattern}(?![\w/-]|\.\w)", question):
            parts = {name: value.lower() for name, value in found.groupdict().items() if value}
            with suppress(ValueError, OverflowError, OSError):  # no such date
                days = _calendar(parts, years) if pattern in _CALENDAR else [_relative(parts, today)]
                return Period(found[0], [(_midnight(first), _midnight(end)) for first, end in days])
    return None


def _calendar(parts: dict[str, str], years: Sequence[int]) -> list[Days]:
    named = parts.get("month", "1")
    month = int(named) if named.isdecimal() else _MONTHS.index(named[:3]) + 1
    spans = []
    for year in [int(parts["year"])] if "year" in parts else years:
        first = date(year, month, 1)
        if "day" in parts:
            if not 1 <= int(parts["day"]) <= 31:
                raise ValueError(parts["day"])
            first += timedelta(int(parts["day"]) - 1)
            end = first + timedelta(1)
        else:
            end = (first + timedelta(32)).replace(day=1) if "month" in parts else date(year + 1, 1, 1)
        spans.append((first - timedelta(1), end + timedelta(_MENTIONED_FOR)))
    return spans


def _relative(parts: dict[str, str], today: date) -> Days:
    """Return the first day, and the day after the last, that a phrase such as "last week" or "3 days ago" means."""
    tomorrow, length = today + timedelta(1), _DAYS.get(parts.get("unit", ""), 1)
    if "count" in parts:
        back = today - timedelta(length * (_COUNTS.get(parts["count"]) or int(parts["count"])))
        slack = timedelta(max(length * 2 // 3, 1))
        return (back - slack, back + slack + timedelta(1)) if "ago" in parts else (back, tomorrow)
    if "weekday" in parts:
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7 or 7)
        return day, day + timedelta(1)
    current = _first_day(today, parts.get("unit", "day"))
    if parts["which"].startswith(("this", "today")):
        return current, tomorrow
    if parts["which"] == "past":  # the past month ends today, whereas the last month is the calendar's
        return today - timedelta(length), tomorrow
    return _first_day(current - timedelta(1), parts.get("unit", "day")), current


def _first_day(day: date, unit: str) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    return starts.get(unit, day)


def _midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day).timestamp()
