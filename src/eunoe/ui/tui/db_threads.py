"""The threads on which the terminal UI uses the store, so that waiting for it never delays a key."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar, get_args

from eunoe.api import access
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.ui import queries

# A screen's first query (`quick`) never queues behind what may take a second (`slow`) or minutes (`long`).
ThreadName = Literal["quick", "write", "slow", "long"]
Result = TypeVar("Result")
Work = Callable[[Workspace], Result]

_BUSY_TIMEOUT = 5.0  # seconds; someone is looking at the screen, and can press the key again


class DbThreads:
    """Runs the terminal UI's database work on four named threads, each with its own connection."""

    def __init__(self, home: str, folder: str) -> None:
        self.home, self.folder = home, folder
        self._threads = {thread: ThreadPoolExecutor(1, thread) for thread in get_args(ThreadName)}
        self._open: dict[ThreadName, Database] = {}

    async def run(self, thread: ThreadName, work: Work[Result], project: str | None) -> Result:
        def run() -> Result:
            here = access.open_workspace(self._database(thread), self.folder, project=project)
            return work(queries.in_project(here))

        return await asyncio.wrap_future(self._threads[thread].submit(run))

    def close(self) -> None:
        """Close each connection once its thread has finished its work."""
        for thread, executor in self._threads.items():
            executor.submit(self._close, thread)
            executor.shutdown(wait=False)

    def _database(self, thread: ThreadName) -> Database:
        if thread in self._open and not self._open[thread].is_current():
            self._close(thread)
        if thread not in self._open:
            self._open[thread] = Database(self.home, _BUSY_TIMEOUT)
        return self._open[thread]

    def _close(self, thread: ThreadName) -> None:
        if db := self._open.pop(thread, None):
            db.close()
