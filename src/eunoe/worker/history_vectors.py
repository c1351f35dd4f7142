"""History's embeddings in the worker. History may come, go or break while it runs, without affecting memories."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from eunoe.errors import Busy, EunoeError, Unavailable
from eunoe.history import storage
from eunoe.retrieval import vectors
from eunoe.retrieval.index import TURNS
from eunoe.store import faults
from eunoe.store.database import Database

_BUSY_TIMEOUT = 2  # seconds; short, since new memories are not embedded while this waits


class HistoryVectors:
    """The worker's connections to history and its table of vectors, reopened whenever the file changes."""

    def __init__(self, home: str, fingerprint: str, size: int) -> None:
        self._home, self._fingerprint, self._size = home, fingerprint, size
        self._lock = threading.Lock()
        self._writer: Database | None = None
        self._reader: tuple[Database, vectors.VectorTable] | None = None
        self._fault = ""

    def table(self) -> vectors.VectorTable:
        """Return the in-memory table of history's embeddings, loading it on first use or if the file was replaced."""
        with self._lock:
            if self._reader and _is_current(self._reader[0]):
                return self._reader[1]
        db = self._open()
        # With the write lock, no vector is stored between the loading and the first `add`.
        with db.write(durable=False), self._lock:
            self._reader = db, vectors.VectorTable(storage.connect(self._home), self._size, TURNS)
            return self._reader[1]

    def add(self, stored: list[vectors.StoredVector]) -> None:
        with self._lock:
            if self._reader:
                self._reader[1].add(stored)

    @contextmanager
    def for_embedding(self) -> Iterator[Database | None]:
        """Yield a connection to history, or None if there is none. Store errors in the block are logged, not raised."""
        with self._log_faults():
            if not (self._writer and _is_current(self._writer)):
                self._writer = None
                self._writer = self._open() if storage.exists(self._home) else None
        with self._log_faults():
            yield self._writer

    def _open(self) -> Database:
        db = storage.connect(self._home, _BUSY_TIMEOUT)
        vectors.switch_model(db, self._fingerprint)
        return db

    @contextmanager
    def _log_faults(self) -> Iterator[None]:
        try:
            with suppress(Busy):
                yield
        except Unavailable as error:
            if str(error) != self._fault:
                self._fault = str(error)
                faults.record(self._home, "history", error)


def _is_current(db: Database) -> bool:
    with suppress(EunoeError):
        return db.is_current()
    return False
