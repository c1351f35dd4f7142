"""Keeping history current from a hook: only what is new in a transcript, and only for a moment."""

import os
from collections.abc import Iterator
from contextlib import suppress

from eunoe import clock
from eunoe.errors import Busy, Invalid
from eunoe.history import archive, bookmarks, reading
from eunoe.history.bookmarks import Step
from eunoe.history.recording import Recorder
from eunoe.hosts import records
from eunoe.hosts.events import Event
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database

SECONDS = 0.2  # a host gives the end of a session about a second
_OTHERS = 5  # transcripts that are looked at again
_LATE = 60  # seconds after its last hook in which a host may still write the end of a turn


def follow(here: Workspace, event: Event) -> None:
    """What there is no time for, or a busy store keeps out, is read at a later event or by an import."""
    if event.host not in records.HOSTS:
        return
    paths = [os.path.abspath(event.transcript)] if os.path.isfile(event.transcript) else []
    if not event.transcript and event.host in ("pi", "opencode"):
        from eunoe.hosts import transcripts

        paths = transcripts.of_session(event.host, event.session)
    with suppress(Busy), archive.opened(here.home, here.db.patience, clock.now() + SECONDS) as db:
        recorder, deadline = Recorder(here, db), clock.now() + SECONDS
        for path in paths:
            with db.write(durable=False), suppress(reading.NoConversation):
                _take(recorder, reading.steps(db, path, session=event.session, folder=event.folder), deadline)
        for path in () if here.project_name else _left_unfinished(db):
            if clock.now() < deadline:
                with db.write(durable=False), suppress(Invalid, OSError):
                    _take(recorder, reading.steps(db, path), deadline)


def _take(recorder: Recorder, steps: Iterator[Step], deadline: float) -> None:
    for step in steps:
        recorder.take(step)
        if (step.said or step.state) and clock.now() > deadline:  # only after some progress, however slow the machine
            return


def _left_unfinished(db: Database) -> list[str]:
    """Hosts' transcripts that were last changed about when they were read. Later changes bring their own events."""
    return [
        path
        for path, read_at in bookmarks.latest(db, _OTHERS)
        if bookmarks.state(db, path).get("format") in records.HOSTS
        and os.path.isfile(path)
        and os.path.getmtime(path) < read_at + _LATE
    ]
