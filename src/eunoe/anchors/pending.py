"""Anchoring the memories that have no anchors yet: a few at once, and many in a background process."""

import os
from contextlib import closing, suppress
from functools import partial

from eunoe.anchors import status_cache
from eunoe.errors import Busy, Unavailable
from eunoe.memories import read
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.system import jobs, locks
from eunoe.system.progress import Progress, no_progress

_FEW = 20
_BATCH = 5000  # memories, which share one reading of git's history


def anchor_or_defer(here: Workspace, ids: list[int]) -> None:
    """Anchor a few memories within a hook's deadline, or else start the job. Does nothing if it runs or backs off."""
    if locks.is_held(os.path.join(here.home, status_cache.LOCK)) or jobs.ANCHORS.backoff.retry_at(here.home):
        return
    if len(ids) <= _FEW:
        from eunoe.anchors import create

        with suppress(TimeoutError, Busy, Unavailable):
            create.anchor_memories(here, read.get_many(here.db, ids), here.deadline or float("inf"))
            return
    jobs.ANCHORS.backoff.record(here.home, cause="")  # a start counts as a failure until the job has worked
    jobs.ANCHORS.start(here.home, here.place.folder)


def anchor_all(here: Workspace, progress: Progress) -> None:
    """Anchor and check every pending memory of the project, however long it takes."""

    def report(start: int, total: int, done: int) -> None:
        progress("Finding what memories cite", start + done, total)

    while (project := here.project_on_disk) and (ids := read.ids_to_anchor(here.db, project.id)):
        from eunoe.anchors import create, staleness

        for start in range(0, len(ids), _BATCH):
            batch = read.get_many(here.db, ids[start : start + _BATCH])
            create.anchor_memories(here, batch, float("inf"), report=partial(report, start, len(ids)))
            staleness.check(here, batch, timeout=float("inf"), progress=progress)  # so that a hook finds them cached


def main(home: str, folder: str) -> None:
    """Run the background job that anchors a folder's project, unless another process is doing so."""
    if locks.acquire(os.path.join(home, status_cache.LOCK)) is not None:
        try:
            with closing(Database(home)) as db:
                changes.sync_on_change(db)  # finding the project may split or merge it
                anchor_all(Workspace(db, folder), no_progress)
            jobs.ANCHORS.backoff.clear(home)
        except Exception as error:
            from eunoe.store import faults

            if os.path.isdir(home):
                faults.record(home, "anchors", error)
