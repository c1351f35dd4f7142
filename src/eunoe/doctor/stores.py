"""Checks of the store itself, and of its backups."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from eunoe import clock
from eunoe.actions import erase, recover, upkeep
from eunoe.doctor.findings import REPAIR, Finding, Patient
from eunoe.memories import read, write
from eunoe.progress import Progress
from eunoe.recall import index, words
from eunoe.store import backups, integrity, schedule
from eunoe.store.database import NUMBERS, Database, new_uid
from eunoe.text import display

_OVERDUE = 2 * clock.DAY


class _TakeBack(Exception):
    """Ends the transaction of a trial save."""


def store(patient: Patient) -> Iterator[Finding]:
    db = patient.here.db
    integrity.verify(patient.home)
    count = db.value("SELECT count(*) FROM memories WHERE deleted_at IS NULL")
    yield Finding("ok", f"Whole, with {display.count(count, 'memory')}.")


def rebuild(patient: Patient, progress: Progress) -> str:
    patient.close()
    done = recover.rebuild(patient.home, progress)
    told = [f"Rebuilt the store with {display.count(done.memories, 'memory')}."]
    if done.is_complete:
        told.append("Everything in it could still be read.")
    elif done.backup:
        told.append(f"It has all of the last backup ({clock.ago(done.backup.made_at)})")
        told.append(
            f"and {display.count(done.salvaged, 'memory')} saved or changed since; any other change since is lost."
        )
    else:
        told.append("There was no backup, so what could not be read is lost.")
    for ids, what in (
        (done.lost, "The text of {} is gone."),
        (done.doubtful, "Read {}: the text could not be verified."),
    ):
        told += [what.format(erase.numbers(ids))] * bool(ids)
    return " ".join(told + [f"The damaged file is kept as {done.set_aside}."] * bool(done.set_aside))


def write_and_read(patient: Patient) -> Iterator[Finding]:
    """A save is tried and taken back, so that it costs no number. A commit is tried with a row of no meaning."""
    here, db, word = patient.here, patient.here.db, new_uid()
    found = []
    with suppress(_TakeBack), db.write():
        index.refresh(db, write.insert(here, write.draft("Trial", word, scope="global"), None))
        found = [memory.content for memory in read.many(db, words.holders(db, word))]
        raise _TakeBack
    with db.write():
        db.run("INSERT OR REPLACE INTO meta VALUES (?, '')", name := f"trial:{word}")
    with closing(Database(patient.home)) as other, other.write(durable=False):
        is_read = bool(other.run("DELETE FROM meta WHERE name = ? RETURNING 1", name))
    if found != [word]:
        yield Finding("error", "A trial save could not be found again.", "Run `eunoe index --rebuild`.")
    elif not is_read:
        yield Finding("error", "What one connection wrote, another did not see.", "Move EUNOE_HOME to a local disk.")
    else:
        yield Finding("ok", "A trial save was written, found and read back.")


def backed_up(patient: Patient) -> Iterator[Finding]:
    home, db, found = patient.home, patient.here.db, backups.listing(patient.home)
    # Not by the dates in the store, which an import may have brought: this file is written by the first save.
    numbers = os.path.join(home, NUMBERS)
    since = found[0].made_at if found else os.path.getmtime(numbers) if os.path.exists(numbers) else clock.now()
    if failure := schedule.failure(home):
        yield Finding("warning", f"The last automatic backup failed: {failure.removesuffix(REPAIR)}", REPAIR)
    elif found and not integrity.is_whole(home, found[0].path):
        yield Finding("warning", f"The newest backup, {found[0].name}, is damaged.", REPAIR)
    elif clock.now() - since > _OVERDUE and not upkeep.is_backed_up(db):
        yield Finding("warning", f"Changes since {clock.ago(since)} are in no backup.", REPAIR)
    elif found:
        yield Finding("ok", f"{display.count(len(found), 'backup')}; the newest is whole, from {clock.ago(since)}.")
    else:
        yield Finding("ok", "None yet. They are made automatically, and `eunoe backup` makes one now.")


def back_up(patient: Patient, progress: Progress) -> str:
    return f"Made the backup {os.path.basename(upkeep.back_up(patient.here, 'automatic').path)}."
