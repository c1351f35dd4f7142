"""The folders of backups and of damaged stores: listing, locking, naming and rotating their files."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Literal, NamedTuple

from eunoe.errors import Busy
from eunoe.store import stale_files
from eunoe.store.database_protocol import DatabaseProtocol
from eunoe.system import clock, disk, locks

FOLDER, DAMAGED, LOCK = "backups", "damaged", "backups.lock"
COPY, NEXT = "copy.draft", "next.draft"  # the drafts of a backup and of a replacement store, built under the lock
FILE_SUFFIXES = ("", "-wal", "-shm", "-journal")  # the files of one database
MAX_BYTES = 1 << 30
_ALWAYS_KEPT = 2  # whatever their size: one alone may turn out to be unreadable
_HISTORY_RETENTION = 7 * clock.DAY  # long enough to notice a bad upgrade
_NAME = r"(eunoe|history)-(\d{8}T\d{6}Z)-(automatic|manual|upgrade|replaced|damaged)\.db"

Reason = Literal["automatic", "manual", "upgrade", "replaced", "damaged"]

# For each reason: a period in seconds, and for how many such periods the newest backup is kept.
_RETENTION = (
    ("automatic", 1, 3),
    ("automatic", clock.DAY, 7),
    ("automatic", 7 * clock.DAY, 4),
    ("manual", 1, 5),
    ("upgrade", 1, 2),
    ("replaced", 1, 3),
)


class Backup(NamedTuple):
    """A backup file, or a damaged database that was set aside."""

    name: str
    path: str
    reason: str
    made_at: float
    bytes: int


def listing(home: str, folder: str = FOLDER, stem: str = "eunoe") -> list[Backup]:
    """List the backups of one database ("eunoe" or "history") in a folder of the home, newest first."""
    found, folder = [], os.path.join(home, folder)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if (parts := re.fullmatch(_NAME, name)) and parts[1] == stem:
            path = os.path.join(folder, name)
            with suppress(ValueError, FileNotFoundError):  # no date, or rotated away just now
                made_at = datetime.fromisoformat(parts[2]).timestamp()
                found.append(Backup(name, path, parts[3], made_at, os.path.getsize(path)))
    return sorted(found, reverse=True)


@contextmanager
def lock(home: str, timeout: float) -> Iterator[None]:
    """Hold the lock that keeps backups, restores and erasures apart, and delete leftover temporary files."""
    busy = Busy("Another process is backing up, restoring or erasing. Try again when it has finished.")
    with locks.Lock(os.path.join(home, LOCK), timeout, busy):
        try:
            _remove_drafts(home)  # a process that was killed leaves them
            stale_files.remove_drafts(home)
            yield
        finally:
            _remove_drafts(home)


def damaged(home: str) -> list[Backup]:
    """List the damaged databases that were set aside."""
    return [*listing(home, DAMAGED), *listing(home, DAMAGED, "history")]


def draft_path(home: str, name: str = COPY) -> str:
    """Return the temporary path at which a backup or a new store is built, before it gets its final name."""
    return os.path.join(home, FOLDER, name)


def commit_draft(home: str, reason: Reason, stem: str = "eunoe") -> Backup:
    """Rename the finished temporary copy of a database to a dated backup, and return that backup."""
    move(draft_path(home), next_path(home, FOLDER, reason, stem))
    return listing(home, stem=stem)[0]


def back_up_with_indexes(db: DatabaseProtocol, reason: Reason, stem: str = "eunoe") -> Backup:
    """Copy a whole open database, search index included, into the backups folder, and return that backup."""
    disk.touch(draft_path(db.home))
    db.run("VACUUM INTO ?", draft_path(db.home))
    return commit_draft(db.home, reason, stem)


def next_path(home: str, folder: str, reason: Reason, stem: str = "eunoe") -> str:
    """Return a dated path for a new backup, which sorts after all others, and create its folder."""
    at = max([clock.now(), *(each.made_at + 1 for place in (FOLDER, DAMAGED) for each in listing(home, place, stem))])
    disk.make_folder(os.path.join(home, folder))
    return os.path.join(home, folder, f"{stem}-{re.sub('[-:]', '', clock.iso(at))}-{reason}.db")


def move(path: str, to: str) -> None:
    """Rename a closed database durably, so that a power cut leaves all of it under one name or the other."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())
    os.replace(path, to)
    disk.sync_parent(to)


def rotate(home: str) -> None:
    """Delete the old backups that exceed the limits of number, age and total size. The store's newest two stay."""
    found, wanted = listing(home), set[Backup]()
    for reason, period, count in _RETENTION:
        newest = {each.made_at // period: each for each in reversed(found) if each.reason == reason}
        wanted.update(list(newest.values())[-count:])
    room = MAX_BYTES
    for n, backup in enumerate(found):
        if n < _ALWAYS_KEPT or (backup in wanted and backup.bytes <= room):
            room -= backup.bytes
        else:
            remove(backup.path)
    for n, backup in enumerate(listing(home, stem="history")):
        if n or clock.now() - backup.made_at > _HISTORY_RETENTION:
            remove(backup.path)


def remove(path: str) -> None:
    """Delete a database and its journal files."""
    for suffix in reversed(FILE_SUFFIXES):
        disk.remove(path + suffix)


def paths(home: str) -> list[str]:
    """Return every path that Eunoe may have written in the folders of backups and of damaged stores."""
    copies = [*listing(home), *listing(home, stem="history"), *damaged(home)]
    databases = [draft_path(home, COPY), draft_path(home, NEXT), *(each.path for each in copies)]
    return [path + suffix for path in databases for suffix in FILE_SUFFIXES]


def _remove_drafts(home: str) -> None:
    for name in (COPY, NEXT):
        remove(draft_path(home, name))
