"""Restoring a backup, and rebuilding a damaged store. Either way, the previous store is kept."""

import os
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from eunoe.actions import erase, mend
from eunoe.errors import Invalid, NotFound, Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.progress import Progress
from eunoe.recall import index
from eunoe.store import backups, copying, faults, integrity, retractions, salvage, schema
from eunoe.store.backups import Backup
from eunoe.store.database import PATIENCE, STORE, Damaged, Database, highest_number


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


def find(home: str, name: str | None) -> str:
    """Return the path of the backup with this name or path; by default, the newest usable one not made by a restore."""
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
    """Replace the store with a backup. A save that another process makes meanwhile is in the new store or the old."""
    with ExitStack() as stack:
        present = _open_if_usable(home, stack)
        stack.enter_context(backups.held(home, PATIENCE))
        progress("Reading the backup", 0, 0)
        with copying.draft(home, backups.NEXT, path) as new:
            _prepare(new)
            if present:
                progress("Keeping the present store", 0, 0)
                aside: Backup | None = _overwrite(present, new)
            else:
                aside = copying.set_aside(home)
                _continue_ids_after(new, aside and aside.path)
        if not present:
            copying.put_in_place(home)
        _finish_recovery(home)
    return Restored(path, _index(home, progress), aside)


def rebuild(home: str, progress: Progress) -> Rebuilt:
    """Build a new store from the newest usable backup, and all that can still be read of the damaged one."""
    with backups.held(home, PATIENCE):
        # First, so that no save lands in it after it has been read. If a repair was interrupted, it is aside already.
        aside = copying.set_aside(home) or _interrupted_repair(home)
        version = salvage.version(home, aside.path) if aside else len(schema.MIGRATIONS)
        base = next((each for each in backups.listing(home) if _is_usable(home, each.path, version)), None)
        with copying.draft(home, backups.NEXT, base and base.path, version) as new:
            known = new.value("SELECT max(id) FROM versions") or 0
            is_complete = bool(aside and salvage.merge(aside.path, new, schema.MIGRATIONS[:version], progress))
        with closing(Database(home, file=new.path)) as new:
            reconciled = mend.reconcile(new, known, is_complete=is_complete)
            _prepare(new)
            _continue_ids_after(new, aside and aside.path)
            salvaged = new.value("SELECT count(*) FROM memories WHERE version_id > ?", known)
        copying.put_in_place(home)
        _finish_recovery(home)
    found = base, salvaged, is_complete and not reconciled.lost, reconciled.lost, reconciled.doubtful
    return Rebuilt(_index(home, progress), *found, aside and aside.path)


def _overwrite(present: Database, new: Database) -> Backup:
    """Back up the present store, overwrite it with `new`, and return that backup. No save lands in between."""
    old = None
    if not present.has_log():  # its write lock then keeps readers out too, so it must copy itself
        present.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        old = backups.keep_whole(present, "replaced")
    with present.overwritten_by(new):
        old = old or copying.back_up(present.home, "replaced")
        with copying.opened(present.home, old.path) as kept:
            copying.continue_from(new, dict(kept.run("SELECT name, seq FROM sqlite_sequence")))
            retractions.carry_over(kept, new)
    present.close()
    return old


def _open_if_usable(home: str, stack: ExitStack) -> Database | None:
    """Open the store, or return None if it is damaged or a newer Eunoe's, so that an upgrade can be undone."""
    with suppress(Damaged):
        if os.path.exists(os.path.join(home, STORE)) and _is_usable(home, STORE):
            return stack.enter_context(closing(Database(home)))
    return None


def _is_usable(home: str, path: str, version: int | None = None) -> bool:
    with suppress(Damaged), copying.opened(home, path) as db:
        return db.value("PRAGMA user_version") <= (version or len(schema.MIGRATIONS)) and integrity.is_whole(home, path)
    return False


def _interrupted_repair(home: str) -> Backup | None:
    """Return the damaged store of an interrupted repair, known by being newer than every backup."""
    last = max((each.made_at for each in backups.listing(home)), default=0)
    return next((each for each in backups.listing(home, backups.DAMAGED) if each.made_at > last), None)


def _prepare(new: Database) -> None:
    """Clear a new store's index and reapply the tombstones, so that erased text is never in the live store."""
    index.clear(new)
    new.run("DELETE FROM meta WHERE name = 'tombstones'")
    erase.catch_up(Workspace(new))


def _continue_ids_after(new: Database, aside: str | None) -> None:
    numbers = salvage.numbers(new.home, aside) if aside else {}
    # The log may be what was lost, and then the file's own count is behind.
    numbers["memories"] = max(numbers.get("memories", 0), highest_number(new.home))
    copying.continue_from(new, numbers)


def _finish_recovery(home: str) -> None:
    """Log the recovery and back up the new store, since the next repair builds on the newest backup."""
    copying.back_up(home, "automatic")
    backups.rotate(home)
    faults.note_repair(home)


def _index(home: str, progress: Progress) -> int:
    with suppress(Unavailable):  # it leaves by itself once it sees that the store is another
        client.stop(home)
    with Workspace(Database(home)) as here:
        mend.complete_index(here, progress)
        return int(here.db.value("SELECT count(*) FROM memories WHERE deleted_at IS NULL"))
