"""The change log for sync: every change made here or received, in order. It points at versions, and holds no text."""

import json
from typing import Any, Literal

from eunoe.store.database import Database

OWN = "own"  # the stream of the user's own data; every other stream is named by a project's uid
ERASED_HERE = '"here"'  # the value of a tombstone that no other device asked for
TEXT_ERASED = '"erased"'  # the value of a version that is logged again, now without its text

Mark = Literal["pin", "mute", "review", "relation", "project"]  # each has one value, which a later one replaces
Kind = Literal["version", "withdrawal", "tombstone", "blanking", "file", "purge", "talk"] | Mark

_STUB = "UPDATE changes SET kind = 'stub', version_id = NULL, value = NULL, waiting = 0"


def append(db: Database, stream: str, kind: Kind, subject: str, version_id: int | None = None, **columns: Any) -> None:
    """Add a change to the change log, in the caller's transaction. A repeated tombstone in a stream is dropped."""
    if kind == "tombstone":
        erased_in = db.column("SELECT stream FROM changes WHERE subject = ? AND kind = 'tombstone'", subject)
        if stream in erased_in:
            return
        if not (erased_in or columns) and db.is_store:
            columns = {"value": ERASED_HERE}
    db.insert("changes", stream=stream, kind=kind, subject=subject, version_id=version_id, **columns)
    db.has_changes = True


def sync_on_change(db: Database) -> None:
    """Have this connection start a background sync after each commit that adds to the change log."""

    def start_sync() -> None:
        from eunoe.system import jobs  # most hooks change nothing that is synced

        jobs.sync_soon(db.home)

    db.on_change = start_sync


def set_mark(
    db: Database, stream: str, kind: Mark, subject: str, value: Any, count: int | None = None, **columns: Any
) -> None:
    """Log for sync a new value of a pin, mute, review, verdict or project, with a higher count, blanking the last."""
    count = get_mark(db, kind, subject)[0] + 1 if count is None else count
    db.run(f"{_STUB} WHERE subject = ? AND kind = ?", subject, kind)
    append(db, stream, kind, subject, count=count, value=json.dumps(value), **columns)


def get_mark(db: Database, kind: Mark, subject: str) -> tuple[int, Any]:
    """Return the change counter and last logged value of a pin, mute, review, verdict or project; or 0 and None."""
    row = db.row("SELECT count, value FROM changes WHERE subject = ? AND kind = ?", subject, kind)
    return (row[0], json.loads(row[1])) if row else (0, None)


def has(db: Database, kind: Kind, subject: str) -> bool:
    """Return whether the change log has an entry of this kind for a subject, such as a memory's uid."""
    return bool(db.value("SELECT 1 FROM changes WHERE subject = ? AND kind = ?", subject, kind))


def blank(db: Database, subject: str) -> list[str]:
    """Empty a uid's change log entries (not tombstones) and unapplied verdicts on it. Returns their streams."""
    db.run(f"{_STUB} WHERE waiting AND kind = 'relation' AND instr(value, ?)", subject)
    return sorted(set(db.column(f"{_STUB} WHERE subject = ? AND kind != 'tombstone' RETURNING stream", subject)))


def latest(db: Database) -> int:
    """Return the id of the newest entry in the change log, or 0. Caches compare it to notice a change."""
    return db.value("SELECT max(id) FROM changes") or 0


def device_id(db: Database) -> str:
    return str(db.value("SELECT value FROM meta WHERE name = 'device'"))


def renew_device(db: Database) -> None:
    """Give the store a new device id."""
    db.run("INSERT OR REPLACE INTO meta VALUES ('device', lower(hex(randomblob(16))))")


def reset_sync_state(db: Database) -> None:
    """Give a restored store a new device id, and make it compare all that it has with each remote again."""
    renew_device(db)
    db.run("UPDATE channels SET terms = ''")
