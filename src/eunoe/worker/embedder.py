"""The worker's background thread: embedding new memories and pairing them by meaning, then embedding history."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from eunoe import settings
from eunoe.embeddings.encoder import Vector
from eunoe.errors import Busy
from eunoe.history import turn_index
from eunoe.retrieval import pair_search, vectors
from eunoe.store.database import Database
from eunoe.system import clock
from eunoe.worker.history_vectors import HistoryVectors

_BATCH_CHARACTERS = 3000  # about half a second of one core: a fresh save waits no longer than that for its turn
_BOOST_SECONDS = 2.0


class Embedder:
    """The worker's loop that embeds new passages: on one core at low priority, or up to eight for `eunoe index`."""

    def __init__(
        self, db: Database, encode: Callable[[str], Vector], table: vectors.VectorTable, history: HistoryVectors
    ) -> None:
        self._db, self._encode, self._table, self._history = db, encode, table, history
        self._cores = min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(self._cores, initializer=_lower_priority)
        self._woken, self._boost_deadline = threading.Event(), 0.0
        self.worked_at = 0.0

    def wake(self, *, boost: bool) -> None:
        """Make the embedder look for new passages now. With `boost`, it uses up to eight cores for two seconds."""
        if boost:
            self._boost_deadline = time.monotonic() + _BOOST_SECONDS
        self._woken.set()

    def run(self) -> None:
        while True:
            self._woken.clear()
            with suppress(Busy):
                has_embedded = self.embed_memories()
                has_paired = pair_search.propose_pending(self._db, settings.load(self._db.home))
                if has_embedded or has_paired or self._embed_history():
                    self.worked_at = clock.now()
                    continue
            self._woken.wait(1)

    def embed_memories(self) -> bool:
        """Embed and store one batch of the memory passages that lack an embedding. Returns whether there were any."""
        return self._embed(self._db, vectors.next_to_embed, self._table.add)

    def _embed_history(self) -> bool:
        with self._history.for_embedding() as db:
            return db is not None and self._embed(db, turn_index.next_to_embed, self._history.add)
        return False

    def _embed(
        self,
        db: Database,
        next_to_embed: Callable[[Database, int], Sequence[tuple[int, str]]],
        add_to_table: Callable[[list[vectors.StoredVector]], None],
    ) -> bool:
        """Embed and store one batch of a database's waiting passages. Returns whether there were any."""
        cores = self._cores if time.monotonic() < self._boost_deadline else 1
        batch, room = {}, _BATCH_CHARACTERS * cores
        for id, text in next_to_embed(db, 32 * cores):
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
            add_to_table(vectors.store(db, dict(zip(batch, encoded, strict=True))))
        return True


def _lower_priority() -> None:
    """Lower this thread's priority, and only this thread's: queries keep theirs."""
    with suppress(OSError):
        if sys.platform == "win32":
            this_thread, lowest = ctypes.c_void_p(-2), -2
            ctypes.windll.kernel32.SetThreadPriority(this_thread, lowest)
        elif sys.platform == "darwin":
            utility = 0x11  # QOS_CLASS_UTILITY
            ctypes.CDLL(None).pthread_set_qos_class_self_np(utility, 0)
        elif sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 15)
