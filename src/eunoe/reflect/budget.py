"""Reflection's daily token cap, its usage, and its backoff after a failure."""

from typing import NamedTuple

from eunoe.errors import Unavailable
from eunoe.memories import reflection_queue
from eunoe.memories.workspace import Workspace
from eunoe.system import clock, date_parsing, jobs

_USAGE_DAYS = 30


class DailyCapReached(Unavailable):
    """The next request could exceed today's token cap."""

    code = "daily_cap"


class Day(NamedTuple):
    """One model's usage on one day."""

    day: str
    model: str
    runs: int
    input_tokens: int
    output_tokens: int


class Usage(NamedTuple):
    """Today's tokens against the cap, the end of any pause, and the last month's usage by day."""

    today: int
    cap: int
    resumes_at: float | None
    days: list[Day]


def usage(here: Workspace) -> Usage:
    sql = """SELECT date(started_at, 'unixepoch', 'localtime'), model, count(*), sum(input_tokens), sum(output_tokens)
             FROM reflections WHERE model != '' AND started_at > ? GROUP BY 1, 2 ORDER BY 1 DESC, 2"""
    days = list(map(Day._make, here.db.run(sql, clock.now() - _USAGE_DAYS * clock.DAY)))
    return Usage(spent_today(here), here.settings.reflect_daily_tokens, reflection_queue.paused_until(here), days)


def spent_today(here: Workspace) -> int:
    """Return the tokens that reflection has used since local midnight, in every project."""
    sql = "SELECT total(input_tokens + output_tokens) FROM reflections WHERE started_at >= ?"
    return int(here.db.value(sql, date_parsing.parse_bound("today")))


def require(here: Workspace, tokens: int) -> None:
    """Raise `DailyCapReached` unless today's cap leaves this many tokens."""
    if (used := spent_today(here)) + tokens > (cap := here.settings.reflect_daily_tokens):
        why = f"Reflection has used {used:,} of its {cap:,} tokens for today, and the next request may take {tokens:,}."
        raise DailyCapReached(f"{why} The conversation waits until tomorrow, or until reflect_daily_tokens is raised.")


def failures(here: Workspace) -> int:
    """Count the reflection runs that have failed since the last one in which a model's answer was usable."""
    worked = "SELECT coalesce(max(id), 0) FROM reflections WHERE model != '' AND outcome NOT IN ('failed', 'running')"
    return int(here.db.value(f"SELECT count(*) FROM reflections WHERE outcome = 'failed' AND id > ({worked})"))


def back_off(here: Workspace, *, until: float = 0, announced: str = "") -> None:
    """Pause background reflection `until` a time, or else twice as long per failed run. `announced` is the cause."""
    backoff, key = jobs.REFLECT.backoff, reflection_queue.backoff_key(here.settings)
    backoff.record(here.home, announced or backoff.cause(here.home), times=failures(here), until=until, key=key)
