"""Memories that are still to be anchored: a few at once, and many in a process of their own."""

import os
import sys
from contextlib import closing, suppress

from eunoe import clock, locks, spawn
from eunoe.anchors import WAITING, ledger
from eunoe.errors import Busy, Unavailable
from eunoe.memories import read
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress, quietly
from eunoe.store.database import Database

_FEW = 20
_TRY_AGAIN = 5 * clock.MINUTE


def see_to(here: Workspace, ids: list[int]) -> None:
    """Keeps to a hook's deadline."""
    lock = os.path.join(here.home, ledger.LOCK)
    if os.path.exists(lock) and (locks.is_held(lock) or 0 <= clock.now() - os.path.getmtime(lock) < _TRY_AGAIN):
        return
    if len(ids) <= _FEW:
        from eunoe.anchors import baselines

        with suppress(TimeoutError, Busy, Unavailable):
            baselines.make(here, read.many(here.db, ids), here.hurry_until or float("inf"))
            return
    if (descriptor := locks.acquire(lock)) is not None:
        os.utime(lock)
        os.close(descriptor)
        spawn.module(__name__, here.home, here.place.folder)


def finish(here: Workspace, progress: Progress) -> None:
    while (project := here.project_on_disk) and (ids := here.db.column(WAITING, project.id)):
        from eunoe.anchors import baselines

        baselines.make_many(here, ids, progress)


def main(home: str, folder: str) -> None:
    if os.path.isdir(home) and locks.acquire(lock := os.path.join(home, ledger.LOCK)) is not None:
        try:
            with closing(Database(home)) as db:
                finish(Workspace(db, folder), quietly)
            os.utime(lock, (0, 0))  # only a failure puts off the next try
        except Exception as error:
            from eunoe.store import faults

            if os.path.isdir(home):
                faults.record(home, "anchors", error)


if __name__ == "__main__":
    main(*sys.argv[1:])
