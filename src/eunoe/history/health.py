"""Checking history, and making its derived indexes again."""

from contextlib import closing

from eunoe.errors import Busy, Unavailable
from eunoe.history import archive, deleting, forgotten, indexing
from eunoe.models import client
from eunoe.progress import Progress
from eunoe.recall import index
from eunoe.store import derived, schema
from eunoe.store.database import Database

_AT_ONCE = 50  # turns
_KEPT = ("meta", "sessions", "turns", "bookmarks", "forgotten")
_INDEX_IS_DAMAGED = "History's search index is damaged. `eunoe index --rebuild` mends it."
_UNINDEXED = "SELECT id FROM turns WHERE id NOT IN (SELECT memory_id FROM passages)"


def problem(home: str) -> str | None:
    """Return what is wrong with history.db or its derived indexes and what repairs it, or None."""
    if not archive.exists(home):
        return None
    try:
        with closing(archive.connect(home)) as db, db.snapshot():
            if _are_sound(db, _KEPT):
                return None if _is_indexed(db) else _INDEX_IS_DAMAGED
    except Busy:
        return None
    except Unavailable as error:
        return str(error)
    return f"{archive.FILE} is damaged. Run `eunoe doctor --repair`."


def rebuild(home: str, progress: Progress) -> None:
    """Make the derived indexes again from the turns, without reading the old ones."""
    if archive.exists(home):
        with closing(archive.connect(home)) as db:
            index.clear(db)
        client.stop(home)  # it holds the old vectors
        complete(home, progress)


def complete(home: str, progress: Progress) -> None:
    """Finish a rebuild or an erasure that was interrupted, or that a reader held up."""
    if not archive.exists(home):
        return
    with closing(archive.connect(home)) as db:
        forgotten.catch_up(db, progress)
        missing = db.column(f"{_UNINDEXED} ORDER BY id")
        starts = range(0, len(missing), _AT_ONCE)
        for done in db.in_batches(starts, lambda start: indexing.add(db, missing[start : start + _AT_ONCE])):
            progress("Indexing history", done, len(starts))
        for _ in deleting.clean_up(db):
            progress("Cleaning the index", 0, 0)
        db.flush_log()


def _are_sound(db: Database, tables: tuple[str, ...]) -> bool:
    return all(db.value(f"PRAGMA integrity_check({table})") == "ok" for table in tables)


def _is_indexed(db: Database) -> bool:
    try:
        is_sound = _are_sound(db, schema.DERIVED_TABLES) and not derived.fault(db, "SELECT id FROM turns")
        return is_sound and not db.row(f"{_UNINDEXED} LIMIT 1")
    except Unavailable:
        return False
