"""The folders of backups and of damaged stores: what is in them, who may change them, and what is let go."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal, NamedTuple

from eunoe import clock, locks
from eunoe import home as disk
from eunoe.errors import Busy
from eunoe.store import mishaps, tombstones
from eunoe.store.database import Database

FOLDER, DAMAGED, LOCK = "backups", "damaged", "backups.lock"
COPY, NEXT = "copy.draft", "next.draft"  # where the holder of the lock builds a backup, and a store
SIDES = ("", "-wal", "-shm", "-journal")  # the files of one database
MOST_BYTES = 1 << 30
_ALWAYS_KEPT = 2  # whatever their size: one alone may turn out to be unreadable
_HISTORY_KEPT_FOR = 7 * clock.DAY  # long enough to notice a bad upgrade
_NAME = r"(eunoe|history)-(\d{8}T\d{6}Z)-(automatic|manual|upgrade|replaced|damaged)\.db"

Reason = Literal["automatic", "manual", "upgrade", "replaced", "damaged"]

# A reason, a length of time, and how many such periods keep their newest backup.
_KEPT = (
    ("automatic", 1, 3),
    ("automatic", clock.DAY, 7),
    ("automatic", 7 * clock.DAY, 4),
    ("manual", 1, 5),
    ("upgrade", 1, 2),
    ("replaced", 1, 3),
)


class Backup(NamedTuple):
    name: str
    path: str
    reason: str
    made_at: float
    bytes: int


def listing(home: str, folder: str = FOLDER, of: str = "eunoe") -> list[Backup]:
    """Newest first. Files that Eunoe did not name are not its own."""
    found, folder = [], os.path.join(home, folder)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if (parts := re.fullmatch(_NAME, name)) and parts[1] == of:
            path = os.path.join(folder, name)
            try:
                made_at = datetime.fromisoformat(parts[2]).timestamp()
                found.append(Backup(name, path, parts[3], made_at, os.path.getsize(path)))
            except (ValueError, FileNotFoundError):  # no date, or rotated away just now
                continue
    return sorted(found, reverse=True)


@contextmanager
def held(home: str, patience: float) -> Iterator[None]:
    """One backup, restore or erasure at a time, or a copy under way would keep what is being erased."""
    busy = Busy("Another process is backing up, restoring or erasing. Try again when it has finished.")
    with locks.Lock(os.path.join(home, LOCK), patience, busy):
        try:
            _remove_drafts(home)  # a process that was killed leaves them
            mishaps.remove_drafts(home)
            yield
        finally:
            _remove_drafts(home)


def damaged(home: str) -> list[Backup]:
    return [*listing(home, DAMAGED), *listing(home, DAMAGED, "history")]


def draft(home: str, name: str = COPY) -> str:
    """Only a whole database gets another name."""
    return os.path.join(home, FOLDER, name)


def keep(home: str, reason: Reason, of: str = "eunoe") -> Backup:
    """Make the draft a backup."""
    move(draft(home), next_path(home, FOLDER, reason, of))
    return listing(home, of=of)[0]


def keep_whole(db: Database, reason: Reason, of: str = "eunoe") -> Backup:
    """With its indexes, and through its own connection, which may hold every lock."""
    os.close(disk.private(draft(db.home), os.O_CREAT | os.O_RDWR))
    db.run("VACUUM INTO ?", draft(db.home))
    return keep(db.home, reason, of)


def next_path(home: str, folder: str, reason: Reason, of: str = "eunoe") -> str:
    """Names stay in order, and apart, within one second and when the clock goes back."""
    at = max([clock.now(), *(each.made_at + 1 for place in (FOLDER, DAMAGED) for each in listing(home, place, of))])
    disk.make_folder(os.path.join(home, folder))
    return os.path.join(home, folder, f"{of}-{re.sub('[-:]', '', clock.iso(at))}-{reason}.db")


def move(path: str, to: str) -> None:
    """Rename a closed database, so that a power cut leaves all of it under one name or the other."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())
    os.replace(path, to)
    tombstones.sync_name(to)


def rotate(home: str) -> None:
    """Damaged stores are never rotated: each may be the only trace of something."""
    found, wanted = listing(home), set[Backup]()
    for reason, length, count in _KEPT:
        newest = {each.made_at // length: each for each in reversed(found) if each.reason == reason}
        wanted.update(list(newest.values())[-count:])
    room = MOST_BYTES
    for n, backup in enumerate(found):
        if n < _ALWAYS_KEPT or (backup in wanted and backup.bytes <= room):
            room -= backup.bytes
        else:
            remove(backup.path)
    for n, backup in enumerate(listing(home, of="history")):
        if n or clock.now() - backup.made_at > _HISTORY_KEPT_FOR:
            remove(backup.path)


def remove(path: str) -> None:
    for side in reversed(SIDES):
        disk.remove(path + side)


def paths(home: str) -> list[str]:
    """Every file that may be Eunoe's in the two folders."""
    copies = [*listing(home), *listing(home, of="history"), *damaged(home)]
    databases = [draft(home, COPY), draft(home, NEXT), *(each.path for each in copies)]
    return [path + side for path in databases for side in SIDES]


def _remove_drafts(home: str) -> None:
    for name in (COPY, NEXT):
        remove(draft(home, name))
