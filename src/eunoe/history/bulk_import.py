"""`eunoe history import`: reading whole transcripts of past conversations into history."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from eunoe import settings
from eunoe.embeddings import worker_client
from eunoe.errors import Invalid, NotFound
from eunoe.history import bookmarks, retention, storage, transcript_reader
from eunoe.history.bookmarks import ReadStep
from eunoe.history.recording import Recorder
from eunoe.hosts import transcript_locations
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.system.progress import Progress

_MOST_PROBLEMS = 10


class Imported(NamedTuple):
    """The counts that an import of transcripts reports."""

    files: int
    added: int
    turns: int  # in all of history now
    forgotten: int  # this and the next two: turns that were left out
    expired: int
    off: int
    unreadable: int  # lines and files
    problems: list[str]  # the first of those: where, and why
    following: bool  # whether hooks keep history current


def from_hosts(here: Workspace, progress: Progress, *, revive: bool = False) -> Imported:
    """Import every transcript of this user's hosts, and turn `keep_history` on unless the user has set it."""
    if not settings.is_set(here.home, "keep_history"):
        settings.change(here.home, "keep_history", True)
    anywhere = Workspace(here.db, here.place.folder)
    anywhere.project_name = None
    return _import(
        anywhere, [path for paths in transcript_locations.find_all().values() for path in paths], progress, revive
    )


def from_path(here: Workspace, path: str, progress: Progress, *, revive: bool = False) -> Imported:
    """Import a transcript, or those in a folder, into history. With `revive`, erased turns are imported again."""
    path, advice = os.path.abspath(path), "Give a transcript, or no path for your agents' own."
    if os.path.isfile(path):
        return _import(here, [path], progress, revive, is_named=True)
    if not os.path.isdir(path):
        raise NotFound(f"{path} is neither a file nor a folder. {advice}")
    if not (paths := transcript_locations.find_under(path)):
        raise Invalid(f"There is no .jsonl or .json file in {path}. {advice}")
    return _import(here, paths, progress, revive)


def _import(here: Workspace, paths: list[str], progress: Progress, revive: bool, *, is_named: bool = False) -> Imported:
    retention.expire(here)
    with storage.opened(here.home) as db:
        if revive:
            bookmarks.drop(db, paths, only_passed_over=False)
        recorder, stream = Recorder(here, db, revive=revive), _FileSteps(db, paths, is_named)
        for _ in recorder.add_steps(stream):
            progress("Reading transcripts", stream.done, stream.size)
        # What `eunoe off` or `history_days` kept out is looked at again next time, when they may have changed.
        bookmarks.drop(db, paths, only_passed_over=True)
        turns = db.value("SELECT count(*) FROM turns")
    counted = recorder.outcomes
    if counted["added"]:
        worker_client.wake(here.home, here.settings)
    left_out = counted["forgotten"], counted["expired"], counted["off"], stream.unreadable, stream.problems
    return Imported(stream.files, counted["added"], turns, *left_out, here.settings.keep_history)


class _FileSteps:
    """Iterates over many transcripts' read steps, counting bytes and problems. Errors raise only if `is_named`."""

    def __init__(self, db: Database, paths: list[str], is_named: bool) -> None:
        self._db, self._is_named = db, is_named
        # Oldest first: a turn that a fork repeats is then its parent's, and the worker, going backwards, starts today.
        self._sizes = {path: os.path.getsize(path) for path in sorted(paths, key=os.path.getmtime)}
        self.size, self.done, self.files, self.unreadable = sum(self._sizes.values()), 0, 0, 0
        self.problems: list[str] = []

    def __iter__(self) -> Iterator[ReadStep]:
        for path, size in self._sizes.items():
            before = self.done
            try:
                for step in transcript_reader.read(self._db, path):
                    self.done = max(self.done, before + step.done)
                    self._add_problem(step.problem)
                    yield step
                self.files += 1
            except (Invalid, OSError) as error:
                if self._is_named:
                    raise
                # Hosts leave files in which nothing was ever said.
                self._add_problem("" if isinstance(error, transcript_reader.NoConversation) else str(error))
            self.done = before + size
            yield ReadStep(path, size)

    def _add_problem(self, problem: str) -> None:
        if problem:
            self.unreadable += 1
            self.problems = [*self.problems, problem][:_MOST_PROBLEMS]
