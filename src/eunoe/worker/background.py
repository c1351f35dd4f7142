"""The worker's own work: embedding new memories and pairing them by meaning, then embedding history."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from eunoe import clock, settings
from eunoe.errors import Busy
from eunoe.history import indexing
from eunoe.models.encoder import Vector
from eunoe.recall import pairs, vectors
from eunoe.store.database import Database
from eunoe.worker.history import HistoryVectors

_CHARACTERS_A_BATCH = 3000  # about half a second of one core: a fresh save waits no longer than that for its turn
_HURRY_LASTS = 2.0


class Background:
    """Takes one core at low priority. While a person waits on `eunoe index`, it takes up to eight."""

    def __init__(
        self, db: Database, encode: Callable[[str], Vector], table: vectors.Table, history: HistoryVectors
    ) -> None:
        self._db, self._encode, self._table, self._history = db, encode, table, history
        self._cores = min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(self._cores, initializer=_yield_to_others)
        self._woken, self._hurry_until = threading.Event(), 0.0
        self.worked_at = 0.0

    def wake(self, *, hurry: bool) -> None:
        if hurry:
            self._hurry_until = time.monotonic() + _HURRY_LASTS
        self._woken.set()

    def run(self) -> None:
        while True:
            self._woken.clear()
            with suppress(Busy):
                if self.embed_some() | pairs.catch_up(self._db, settings.load(self._db.home)) or self._embed_history():
                    self.worked_at = clock.now()
                    continue
            self._woken.wait(1)

    def embed_some(self) -> bool:
        return self._embed(self._db, vectors.waiting, self._table.add)

    def _embed_history(self) -> bool:
        with self._history.for_embedding() as db:
            return db is not None and self._embed(db, indexing.waiting, self._history.add)
        return False

    def _embed(
        self,
        db: Database,
        waiting: Callable[[Database, int], Sequence[tuple[int, str]]],
        hold: Callable[[list[vectors.Stored]], None],
    ) -> bool:
        cores = self._cores if time.monotonic() < self._hurry_until else 1
        batch, room = {}, _CHARACTERS_A_BATCH * cores
        for id, text in waiting(db, 32 * cores):
            if room > 0:
                batch[id], room = text, room - len(text)
        if not batch:
            return False
        if cores > 1:
            encoded = list(self._pool.map(self._encode, batch.values()))
        else:
            encoded = [self._pool.submit(self._encode, text).result() for text in batch.values()]
        with db.write(durable=False):
            # The table first: whoever sees the queue empty may search at once.
            hold(vectors.store(db, dict(zip(batch, encoded, strict=True))))
        return True


def _yield_to_others() -> None:
    """Lower this thread's priority, and only this thread's: queries keep theirs."""
    with suppress(OSError):
        if sys.platform == "win32":
            import ctypes

            this_thread, lowest = ctypes.c_void_p(-2), -2
            ctypes.windll.kernel32.SetThreadPriority(this_thread, lowest)
        elif sys.platform == "darwin":
            import ctypes

            utility = 0x11  # QOS_CLASS_UTILITY
            ctypes.CDLL(None).pthread_set_qos_class_self_np(utility, 0)
        elif sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 15)
