"""The current time, and formatting a time as a date or an age. Everywhere else a time is seconds since the epoch."""

import time

MINUTE, HOUR, DAY = 60, 3600, 86400
UNITS = {"y": 365 * DAY, "mo": 30 * DAY, "w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE}
LAST_SECOND = 253402300799  # of the year 9999


def now() -> float:
    return time.time()


def iso(moment: float) -> str:
    """Format a time as ISO 8601 in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def local_date(moment: float, *, with_time: bool = False) -> str:
    """Format a time as a local date, 2026-03-31, and optionally the hour and minute."""
    return time.strftime("%Y-%m-%d %H:%M" if with_time else "%Y-%m-%d", time.localtime(moment))


def ago(moment: float) -> str:
    """Format a time as an age, such as "3d ago"."""
    elapsed = now() - moment
    for unit, length in UNITS.items():
        if unit != "w" and elapsed >= length * (2 if length > DAY else 1):
            return f"{int(elapsed // length)}{unit} ago"
    return "just now"


def add_months(moment: float, months: int) -> float:
    """Return the time `months` later on the same day of the month, or on that month's last day if it is shorter."""
    import calendar

    start = time.gmtime(moment)
    year, month = divmod(start.tm_year * 12 + start.tm_mon - 1 + months, 12)
    year = min(year, 9999)
    day = min(start.tm_mday, calendar.monthrange(year, month + 1)[1])
    return calendar.timegm((year, month + 1, day, *start[3:6]))
