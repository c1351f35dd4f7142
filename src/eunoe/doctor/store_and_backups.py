"""Checks of the store itself, and of its backups."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from eunoe.api.backup import create, recovery
from eunoe.api.erasure import erase
from eunoe.doctor.findings import REPAIR, CheckContext, Finding
from eunoe.memories import read, write
from eunoe.retrieval import index, lexical
from eunoe.store import backups, integrity
from eunoe.store.database import NUMBERS, Database, new_uid
from eunoe.system import clock, disk, jobs
from eunoe.system.progress import Progress
from eunoe.text import display

_OVERDUE = 2 * clock.DAY


class _Rollback(Exception):
    """Raised to roll back the trial save."""


def check_store(context: CheckContext) -> Iterator[Finding]:
    db = context.here.db
    integrity.verify(context.home)
    count = db.value("SELECT count(*) FROM memories WHERE deleted_at IS NULL")
    yield Finding("ok", f"Whole, with {display.count(count, 'memory')}.")


def rebuild_store(context: CheckContext, progress: Progress) -> str:
    context.close()
    done = recovery.rebuild(context.home, progress)
    parts = [f"Rebuilt the store with {display.count(done.memories, 'memory')}."]
    if done.is_complete:
        parts.append("Everything in it could still be read.")
    elif done.backup:
        kept = f"all of the last backup ({clock.ago(done.backup.made_at)}) and {display.count(done.salvaged, 'memory')}"
        parts.append(f"It has {kept} saved or changed since; any other change since is lost.")
    else:
        parts.append("There was no backup, so what could not be read is lost.")
    if done.lost:
        parts.append(f"The text of {erase.format_ids(done.lost)} is gone.")
    if done.doubtful:
        parts.append(f"Read {erase.format_ids(done.doubtful)}: the text could not be verified.")
    if done.set_aside:
        parts.append(f"The damaged file is kept as {done.set_aside}.")
    return " ".join(parts)


def check_write(context: CheckContext) -> Iterator[Finding]:
    """Check that the store can be written: roll back a trial save, then commit, read back and delete a dummy row."""
    here, db, word = context.here, context.here.db, new_uid()
    found, name = [], f"trial:{word}"
    with suppress(_Rollback), db.write():
        index.refresh(db, write.insert(here, write.draft("Trial", word, scope="global"), None))
        found = [memory.content for memory in read.get_many(db, lexical.memories_with_words(db, word))]
        raise _Rollback
    with db.write():
        db.run("INSERT OR REPLACE INTO meta VALUES (?, '')", name)
    with closing(Database(context.home)) as other, other.write(durable=False):
        is_read = bool(other.run("DELETE FROM meta WHERE name = ? RETURNING 1", name))
    if found != [word]:
        yield Finding("error", "A trial save could not be found again.", "Run `eunoe index --rebuild`.")
    elif not is_read:
        yield Finding("error", "What one connection wrote, another did not see.", "Move EUNOE_HOME to a local disk.")
    else:
        yield Finding("ok", "A trial save was written, found and read back.")


def check_backups(context: CheckContext) -> Iterator[Finding]:
    home, db, found = context.home, context.here.db, backups.listing(context.home)
    # Not by the dates in the store, which an import may have brought: this file is written by the first save.
    since = found[0].made_at if found else disk.mtime(os.path.join(home, NUMBERS)) or clock.now()
    if failure := jobs.BACKUP.backoff.cause(home):
        yield Finding("warning", f"The last automatic backup failed: {failure.removesuffix(REPAIR)}", REPAIR)
    elif found and not integrity.is_intact(home, found[0].path):
        yield Finding("warning", f"The newest backup, {found[0].name}, is damaged.", REPAIR)
    elif clock.now() - since > _OVERDUE and not create.is_backed_up(db):
        yield Finding("warning", f"Changes since {clock.ago(since)} are in no backup.", REPAIR)
    elif found:
        yield Finding("ok", f"{display.count(len(found), 'backup')}; the newest is whole, from {clock.ago(since)}.")
    else:
        yield Finding("ok", "None yet. They are made automatically, and `eunoe backup` makes one now.")


def back_up(context: CheckContext, progress: Progress) -> str:
    return f"Made the backup {os.path.basename(create.back_up(context.here, 'automatic').path)}."
