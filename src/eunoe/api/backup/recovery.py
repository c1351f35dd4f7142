"""Restoring a backup, and rebuilding a damaged store. Either way, the previous store is kept."""

import os
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from eunoe.api import reindex
from eunoe.api.backup import after_salvage
from eunoe.api.erasure import erase
from eunoe.embeddings import worker_client
from eunoe.errors import Invalid, NotFound, Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import index
from eunoe.store import backups, db_copy, faults, integrity, retractions, salvage, schema
from eunoe.store.append_log import TOMBSTONES
from eunoe.store.backups import Backup
from eunoe.store.database import BUSY_TIMEOUT, STORE, Damaged, Database, highest_number
from eunoe.system.progress import Progress


class Restored(NamedTuple):
    """The result of restoring a backup."""

    backup: str
    memories: int
    set_aside: Backup | None  # the store that was there


class Rebuilt(NamedTuple):
    """The result of rebuilding a damaged store."""

    memories: int
    backup: Backup | None
    salvaged: int  # memories that were new or changed since the backup
    is_complete: bool  # nothing can have been lost
    lost: list[int]  # known to have existed, and their text is gone
    doubtful: list[int]  # nothing is left to show that their text is what was saved
    set_aside: str | None


def find_backup(home: str, name: str | None) -> str:
    """Return the path of the named backup, or else of the newest usable one that no restore made."""
    found = backups.listing(home)
    if not name:
        usable = (each.path for each in found if each.reason != "replaced" and _is_usable(home, each.path))
        if path := next(usable, None):
            return path
        lacking = "readable backup" if found else "backup"
        raise NotFound(f"There is no {lacking}. If the store is damaged, run `eunoe doctor --repair`.")
    path = next((each.path for each in found if name in (each.name, each.name.removesuffix(".db"))), name)
    if not os.path.isfile(path := os.path.abspath(path)):
        raise NotFound(f"There is no backup {name[:200]!r}. `eunoe backup list` shows them.")
    if os.path.exists(store := os.path.join(home, STORE)) and os.path.samefile(path, store):
        raise Invalid("That is the store itself. `eunoe backup list` shows its backups.")
    if not _is_usable(home, path):
        raise Invalid(f"{path} is damaged, a newer Eunoe's, or no backup at all. `eunoe backup list` shows others.")
    return path


def restore(home: str, path: str, progress: Progress) -> Restored:
    """Replace the store with a backup, and set the old store aside. A concurrent save ends up in one or the other."""
    with ExitStack() as stack:
        present = _open_if_usable(home, stack)
        stack.enter_context(backups.lock(home, BUSY_TIMEOUT))
        progress("Reading the backup", 0, 0)
        with db_copy.draft(home, backups.NEXT, path) as new:
            _prepare(new)
            if present:
                progress("Keeping the present store", 0, 0)
                aside: Backup | None = _overwrite(present, new)
            else:
                aside = db_copy.set_aside(home)
                _continue_ids_after(new, aside and aside.path)
        if not present:
            db_copy.install_next_store(home)
        _finish_recovery(home)
    return Restored(path, _index_and_count(home, progress), aside)


def rebuild(home: str, progress: Progress) -> Rebuilt:
    """Set the damaged store aside, and replace it with the newest usable backup plus all that can still be read."""
    with backups.lock(home, BUSY_TIMEOUT):
        # First, so that no save lands in it after it has been read. If a repair was interrupted, it is aside already.
        aside = db_copy.set_aside(home) or _interrupted_repair(home)
        path = aside.path if aside else None
        version = salvage.schema_version(home, aside.path) if aside else len(schema.MIGRATIONS)
        base = next((each for each in backups.listing(home) if _is_usable(home, each.path, version)), None)
        with db_copy.draft(home, backups.NEXT, base and base.path, version) as new:
            last_backed_up = new.value("SELECT max(id) FROM versions") or 0
            is_complete = bool(aside and salvage.merge(aside.path, new, schema.MIGRATIONS[:version], progress))
        with closing(Database(home, file=new.path)) as new:
            lost, doubtful = after_salvage.reconcile(new, last_backed_up, is_complete=is_complete)
            _prepare(new)
            _continue_ids_after(new, path)
            salvaged = new.value("SELECT count(*) FROM memories WHERE version_id > ?", last_backed_up)
        db_copy.install_next_store(home)
        _finish_recovery(home)
    return Rebuilt(_index_and_count(home, progress), base, salvaged, is_complete and not lost, lost, doubtful, path)


def _overwrite(present: Database, new: Database) -> Backup:
    """Back up the present store, overwrite it with `new`, and return that backup. No save lands in between."""
    old = None
    if not present.uses_wal():  # its write lock then keeps readers out too, so it must copy itself
        present.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        old = backups.back_up_with_indexes(present, "replaced")
    with present.overwritten_by(new):
        old = old or db_copy.back_up(present.home, "replaced")
        with db_copy.open_as_is(present.home, old.path) as kept:
            db_copy.resume_numbering(new, dict(kept.run("SELECT name, seq FROM sqlite_sequence")))
            retractions.carry_over(kept, new)
    present.close()
    return old


def _open_if_usable(home: str, stack: ExitStack) -> Database | None:
    """Open the store, or return None if it is missing, damaged or written by a newer Eunoe."""
    with suppress(Damaged):
        if os.path.exists(os.path.join(home, STORE)) and _is_usable(home, STORE):
            return stack.enter_context(closing(Database(home)))
    return None


def _is_usable(home: str, path: str, version: int | None = None) -> bool:
    with suppress(Damaged), db_copy.open_as_is(home, path) as db:
        is_too_new = db.value("PRAGMA user_version") > (version or len(schema.MIGRATIONS))
        return not is_too_new and integrity.is_intact(home, path)
    return False


def _interrupted_repair(home: str) -> Backup | None:
    """Return the damaged store of an interrupted repair, known by being newer than every backup."""
    last = max((each.made_at for each in backups.listing(home)), default=0)
    return next((each for each in backups.listing(home, backups.DAMAGED) if each.made_at > last), None)


def _prepare(new: Database) -> None:
    """Clear a restored store's index and reapply the tombstones, before it replaces the live store."""
    index.clear(new)
    TOMBSTONES.set_applied(new, 0)
    erase.reapply_tombstones(Workspace(new))


def _continue_ids_after(new: Database, aside: str | None) -> None:
    numbers = salvage.last_ids(new.home, aside) if aside else {}
    # The log may be what was lost, and then the file's own count is behind.
    numbers["memories"] = max(numbers.get("memories", 0), highest_number(new.home))
    db_copy.resume_numbering(new, numbers)


def _finish_recovery(home: str) -> None:
    """Back up the restored or rebuilt store, rotate out old backups, and log the repair for `doctor`."""
    db_copy.back_up(home, "automatic")
    backups.rotate(home)
    faults.record_repair(home)


def _index_and_count(home: str, progress: Progress) -> int:
    with suppress(Unavailable):  # it leaves by itself once it sees that the store is another
        worker_client.stop(home)
    with Workspace(Database(home)) as here:
        reindex.index_missing(here, progress)
        return int(here.db.value("SELECT count(*) FROM memories WHERE deleted_at IS NULL"))
