"""Reads subagents and token usage from the state. The console uses it, so it imports no optional package."""

from typing import NamedTuple

from eunoe.store.database import Database
from eunoe.system import clock


class Subagent(NamedTuple):
    """A delegated task and its state, as a row of the `subagents` table."""

    id: int
    chat: int
    text: str  # its task
    state: str  # planned, running or blocked; then done, failed, max_turns or killed
    created_at: float
    changed_at: float
    ended_at: float | None

    @property
    def name(self) -> str:
        return subagent_name(self.id)


class TokenUsage(NamedTuple):
    """The model calls and tokens of a period."""

    calls: int
    input: int  # cached tokens too
    output: int
    cache_read: int
    cache_write: int

    @property
    def hit_percent(self) -> int:
        return round(100 * self.cache_read / self.input) if self.input else 0


def subagent_name(id: int) -> str:
    return f"subagent-{id}"


def subagents(db: Database) -> list[Subagent]:
    return list(map(Subagent._make, db.run("SELECT * FROM subagents ORDER BY id")))


def usage(db: Database, seconds: float) -> TokenUsage:
    sql = """SELECT count(*), total(input), total(output), total(cache_read), total(cache_write)
             FROM usage WHERE created_at > ?"""
    return TokenUsage._make(map(int, db.row(sql, clock.now() - seconds)))


def hourly_tokens(db: Database, hours: int) -> list[tuple[float, int]]:
    """Return the start and the token count of each of the last `hours` hours."""
    first = (clock.now() // clock.HOUR - hours + 1) * clock.HOUR
    sql = """SELECT CAST((created_at - ?1) / ?2 AS INTEGER), sum(input + output) FROM usage
             WHERE created_at >= ?1 GROUP BY 1"""
    tokens = dict(db.run(sql, first, clock.HOUR))
    return [(first + hour * clock.HOUR, tokens.get(hour, 0)) for hour in range(hours)]
