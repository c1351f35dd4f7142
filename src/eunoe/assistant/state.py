"""The assistant's database of work in progress, which survives a restart. A row is deleted when its work is done.

Whatever anyone said is in a column called `text`, redacted, which is where an erasure looks for it.
The web console reads it too, so this module imports no optional package.
"""

import json
from typing import Any, NamedTuple

from eunoe.assistant import config
from eunoe.history import assistant_state
from eunoe.store.database import Database
from eunoe.system import clock
from eunoe.text import intake

MIGRATIONS = [
    """
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;  -- JSON, and nobody's words
CREATE TABLE updates (id TEXT PRIMARY KEY, created_at REAL NOT NULL) STRICT;  -- digests of messages that were taken in

-- `chat` is 0 for the owner, and another allowed user's number otherwise.
CREATE TABLE mail (
    id INTEGER PRIMARY KEY AUTOINCREMENT, recipient TEXT NOT NULL, sender TEXT NOT NULL, channel TEXT NOT NULL,
    kind TEXT NOT NULL, text TEXT NOT NULL, picture TEXT NOT NULL, wakes INTEGER NOT NULL, created_at REAL NOT NULL
) STRICT;
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, actor TEXT NOT NULL, role TEXT NOT NULL, label TEXT NOT NULL,
    text TEXT NOT NULL, created_at REAL NOT NULL
) STRICT;
CREATE INDEX steps_of_actor ON steps (actor);
CREATE TABLE subagents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, chat INTEGER NOT NULL, text TEXT NOT NULL, state TEXT NOT NULL,
    created_at REAL NOT NULL, changed_at REAL NOT NULL, ended_at REAL
) STRICT;
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, chat INTEGER NOT NULL, is_notice INTEGER NOT NULL, text TEXT NOT NULL,
    parts_sent INTEGER NOT NULL DEFAULT 0, created_at REAL NOT NULL
) STRICT;
CREATE TABLE agenda (
    id INTEGER PRIMARY KEY AUTOINCREMENT, chat INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
    first TEXT NOT NULL,  -- by the user's clock, so that 9:00 stays 9:00 when the clocks change
    repeat TEXT NOT NULL, due_at REAL NOT NULL
) STRICT;
CREATE TABLE summaries (chat INTEGER PRIMARY KEY, text TEXT NOT NULL, created_at REAL NOT NULL) STRICT;
CREATE TABLE tags (
    id INTEGER PRIMARY KEY, chat INTEGER NOT NULL, text TEXT NOT NULL, valence REAL NOT NULL, arousal REAL NOT NULL,
    confidence REAL NOT NULL, escalated INTEGER NOT NULL, created_at REAL NOT NULL
) STRICT;
CREATE TABLE usage (
    actor TEXT NOT NULL, model TEXT NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, created_at REAL NOT NULL
) STRICT;
CREATE INDEX usage_by_time ON usage (created_at);
""",
    # What was written before this migration may have been made from foreign text (see `foreign_text.py`).
    """
ALTER TABLE summaries ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 1;
ALTER TABLE agenda ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 1;
CREATE TABLE written (uid TEXT PRIMARY KEY, is_foreign INTEGER NOT NULL) STRICT, WITHOUT ROWID;  -- memories
UPDATE mail SET kind = 'foreign' WHERE sender = 'agenda';
INSERT INTO marks SELECT 'foreign text seen', 'true' FROM marks WHERE name = 'laid out';
""",
]

EDITABLE = 2 * clock.DAY  # how long a message is known, so that an edit can be told from a repeat
_KEPT = {"updates": EDITABLE, "tags": 7 * clock.DAY, "usage": 30 * clock.DAY, "outbox": 30 * clock.DAY}
_SUBAGENT_KEPT = clock.HOUR  # after it has ended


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
        return f"subagent-{self.id}"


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


def connect(home: str) -> Database:
    return Database(home, file=assistant_state.FILE, migrations=MIGRATIONS)


def redact(text: str) -> str:
    return intake.redact_and_truncate(config.redact_own_keys(text))


def get_mark(db: Database, name: str, default: Any = 0) -> Any:
    """Return a named value of the assistant's stored state, or `default` if it was never set."""
    value = db.value("SELECT value FROM marks WHERE name = ?", name)
    return default if value is None else json.loads(value)


def set_mark(db: Database, name: str, value: object) -> None:
    db.run("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, json.dumps(value))


def is_new_update(db: Database, id: str) -> bool:
    return not db.value("SELECT 1 FROM updates WHERE id = ?", id)


def record_update(db: Database, id: str) -> None:
    db.insert("updates", id=id, created_at=clock.now())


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


def prune(db: Database) -> None:
    with db.write(durable=False):
        for table, seconds in _KEPT.items():
            db.run(f"DELETE FROM {table} WHERE created_at < ?", clock.now() - seconds)
        db.run("DELETE FROM subagents WHERE ended_at < ?", clock.now() - _SUBAGENT_KEPT)
