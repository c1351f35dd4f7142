"""The change log: what this device did, in order, for each stream. Sync exchanges these records.

A record points at what it stands for and holds no text. It is written in the transaction of its change.
"""

from typing import Literal

from eunoe.store.database import Database

FORMAT = 1
OWN = "own"  # the stream of the user's own data; every other stream is named by a project's uid

Kind = Literal["version", "withdrawal", "tombstone", "pin", "relation", "project"]


def append(db: Database, stream: str, kind: Kind, subject: str, version_id: int | None = None) -> None:
    device = "(SELECT value FROM meta WHERE name = 'device')"
    last = f"(SELECT max(number) FROM changes WHERE device = {device} AND stream = ?1)"
    sql = f"""INSERT INTO changes (device, stream, number, format, kind, subject, version_id)
              VALUES ({device}, ?1, coalesce({last}, 0) + 1, ?2, ?3, ?4, ?5)"""
    db.run(sql, stream, FORMAT, kind, subject, version_id)


def has(db: Database, kind: Kind, subject: str) -> bool:
    return bool(db.value("SELECT 1 FROM changes WHERE subject = ? AND kind = ?", subject, kind))


def blank(db: Database, subject: str) -> list[str]:
    """Turn a subject's records into stubs, which keep their numbers. Returns the streams they were in."""
    sql = "UPDATE changes SET kind = 'stub', version_id = NULL WHERE subject = ? RETURNING stream"
    return sorted(set(db.column(sql, subject)))


def latest(db: Database) -> int:
    """A number that grows with every change, for caches to compare."""
    return db.value("SELECT max(id) FROM changes") or 0
