"""Migrating a database to the current schema, after backing up whatever cannot be rebuilt."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from eunoe.errors import Busy, Unavailable
from eunoe.store import mounts

if TYPE_CHECKING:
    from eunoe.store.database import Database

_NOT_DERIVED = {"eunoe.db": "eunoe", "history.db": "history"}  # and what their backups are called
_QUICKLY_COPIED = 4_000_000  # bytes that a hook has the time to back up
_BACKGROUND_WAIT = 1.0  # seconds, which leaves a hook more than half of its time


def upgrade(db: "Database", migrations: list[str]) -> None:
    """Apply the migrations that a database lacks, in one transaction."""
    if not (name := _NOT_DERIVED.get(db.file)) or not 0 < db.value("PRAGMA user_version") < len(migrations):
        return _migrate(db, migrations)
    from eunoe.store import backups, tombstones  # a hook that makes a new store needs neither

    if db.is_store and db.timeout < 1 and os.path.getsize(db.path) > _QUICKLY_COPIED:
        _upgrade_in_background(db, len(migrations))
        return _migrate(db, migrations)  # nothing is left to apply, but this refuses a store that is now too new
    with backups.lock(db.home, db.timeout):
        is_old = db.value("PRAGMA user_version") < len(migrations)  # another process may have got there first
        # A store from before an erasure is a copy that was put back by hand. A backup of it would keep the erased text.
        if is_old and not (db.is_store and tombstones.has_unapplied(db)):
            backups.back_up_with_indexes(db, "upgrade", name)  # so that the older Eunoe can use it as it is
            backups.rotate(db.home)
        return _migrate(db, migrations)


def _upgrade_in_background(db: "Database", version: int) -> None:
    """Start a process that upgrades the store, and wait briefly for it. Raises `Busy` if it is not done by then.

    A hook is ended at its deadline, so it might never finish the work itself. Without the wait, the first session
    after an update would get no briefing.
    """
    from eunoe.store import backups
    from eunoe.system import jobs

    deadline = time.monotonic() + (0 if jobs.failure(db.home) else _BACKGROUND_WAIT)
    with suppress(Busy), backups.lock(db.home, 0):  # whoever holds the lock is upgrading already
        jobs.start(db.home)
    while db.value("PRAGMA user_version") < version:
        if time.monotonic() > deadline:
            raise Busy("The store is being upgraded. Nothing was changed; try again in a moment.")
        time.sleep(0.01)


def set_journal_mode(db: "Database") -> None:
    """Set the journal mode that suits the home's disk. Leaving the write-ahead log needs the file to itself."""
    mode, deadline = mounts.journal_mode(db.home), time.monotonic() + db.timeout
    while True:
        try:
            db.run(f"PRAGMA journal_mode = {mode}")  # this ignores the busy handler
            return
        except Busy:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _migrate(db: "Database", migrations: list[str]) -> None:
    if not db.value("PRAGMA user_version"):
        set_journal_mode(db)
    with db.write():
        version = db.value("PRAGMA user_version")
        if version > len(migrations):
            raise Unavailable(f"{db.path} was written by a newer Eunoe. Run `eunoe update`, and restart agents.")
        for migration in migrations[version:]:
            db.run(migration)
        db.run(f"PRAGMA user_version = {len(migrations)}")
