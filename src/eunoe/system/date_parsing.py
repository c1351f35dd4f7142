"""Parsing dates, times, days such as `yesterday` and ages such as `3d`, for `--since`, `--until` and imports."""

import re
from contextlib import suppress

from eunoe.errors import Invalid
from eunoe.system import clock

# Spelled out, so that "3 March" and "12 Dec" are not taken for minutes and days.
_AGE = (
    r"(\d{1,5})\s*(?:(mo)(?:nths?|ns?|s)?|(y)(?:(?:ea)?rs?)?|(w)(?:(?:ee)?ks?)?|(d)(?:ays?)?|(h)(?:(?:ou)?rs?)?"
    r"|(m)(?:in(?:ute)?s?)?)(?: ago)?"
)
_EPOCH = r"\d{9,13}(\.\d+)?"

# Only formats that cannot be read two ways: 01/02/2026 is not among them.
_DATE_FORMATS = ("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y")
_TIME_FORMATS = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")


def parse(value: str | float, *, local: bool = False) -> float:
    """Parse a date, a date and time, or an epoch number into epoch seconds. With no zone it is UTC, unless `local`."""
    text = str(value).strip()
    if re.fullmatch(_EPOCH, text):
        moment = float(text) / (1000 if float(text) > 1e11 else 1)
    else:
        moment = _parse_date(text, local)
    if not 0 <= moment <= clock.LAST_SECOND:
        raise Invalid(f"The date {text!r} is out of range. Use one from 1970 on.")
    return moment


def parse_bound(text: str, *, end: bool = False) -> float:
    """Parse `--since` or `--until`: a local date, `today`, `yesterday` or an age (`3d`). `end` gives a day's end."""
    word = text.strip().lower()
    if age := re.fullmatch(_AGE, word):
        return clock.now() - int(age[1]) * clock.UNITS[age[age.lastindex or 0]]
    if word == "today":
        text = clock.local_date(clock.now())
    elif word == "yesterday":
        text = clock.local_date(parse_bound("today") - 1)
    as_utc = parse(text)
    if re.fullmatch(_EPOCH, word):
        return as_utc
    is_whole_day = ":" not in word and as_utc % clock.DAY == 0
    try:
        return _parse_date(text.strip(), local=True, days_later=1 if end and is_whole_day else 0)
    except Invalid:  # the first or last day of the calendar, which may have no local time
        return as_utc


def _parse_date(text: str, local: bool, days_later: int = 0) -> float:
    from datetime import UTC, datetime, timedelta

    def seconds(date: datetime) -> float:
        date += timedelta(days_later)  # on the calendar, since a day on which the clocks change has 23 or 25 hours
        return (date if date.tzinfo or local else date.replace(tzinfo=UTC)).timestamp()

    if text.upper().endswith(("UTC", "GMT")):
        text, local = text[:-3].rstrip(), False
    with suppress(ValueError, OverflowError, OSError):
        return seconds(datetime.fromisoformat(text.upper()))
    words = " ".join(re.sub(r"^[A-Za-z]{3,9},|(?<=\d)(st|nd|rd|th)\b|,", " ", text).split())
    for date_format in _DATE_FORMATS:
        for time_format in _TIME_FORMATS if ":" in words else ("",):
            with suppress(ValueError, OverflowError, OSError):
                return seconds(datetime.strptime(words, date_format + time_format))
    raise Invalid(f"Cannot read {text[:60]!r} as a date. Write the year first, as in 2026-03-31 or 2026-03-31T14:05Z.")
