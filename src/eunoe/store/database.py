"""The connection to `eunoe.db`: how it is opened, how it writes, and how its faults are told."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import apsw

from eunoe import home as files
from eunoe.errors import Busy, EunoeError, Unavailable
from eunoe.store import schema

PATIENCE = 30.0  # seconds that a person or an agent waits for another writer
_BATCH_SECONDS = 0.15  # less than a hook will wait for the lock
_SHORT_LOG = 300_000  # bytes: about ten hooks' worth

Item = TypeVar("Item")


def new_uid() -> str:
    return os.urandom(16).hex()


def digest(*parts: object) -> str:
    # `hashlib` loads OpenSSL, which costs a hook more than its query does.
    from _blake2 import blake2b

    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=16).hexdigest()


def marks(values: Iterable[object]) -> str:
    """Placeholders for `IN (…)`."""
    return ", ".join("?" for _ in values)


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, home: str, patience: float = PATIENCE) -> None:
        self.home, self.path, self.patience = home, os.path.join(home, "eunoe.db"), patience
        try:
            # SQLite gives its side files the mode of the main one. Closing a descriptor of a file that is in use
            # would drop this process's locks on it, so only a new file is touched.
            if not os.path.exists(self.path):
                os.close(files.private(self.path, os.O_CREAT | os.O_RDWR))
            self._inode = os.stat(self.path).st_ino
            self._connection = apsw.Connection(self.path)
        except (OSError, apsw.Error) as error:
            raise self._explain(error) from error
        self._connection.set_busy_handler(self._wait)
        self._waiting_since = 0.0
        # secure_delete must be on for every write: text freed without it stays in the file.
        self.run("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")
        self.run("PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 4000000")
        if self.value("PRAGMA user_version") != len(schema.MIGRATIONS):
            self._migrate()
        self._shape = self.value("PRAGMA schema_version")

    def run(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def run_many(self, sql: str, rows: Iterable[tuple[Any, ...]]) -> None:
        try:
            self._connection.executemany(sql, rows).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def row(self, sql: str, *values: Any) -> Any:
        return next(iter(self.run(sql, *values)), None)

    def value(self, sql: str, *values: Any) -> Any:
        return (self.row(sql, *values) or (None,))[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    def insert(self, table: str, **fields: Any) -> int:
        self.run(f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({marks(fields)})", *fields.values())
        return self._connection.last_insert_rowid()

    def update(self, table: str, id: object, **fields: Any) -> None:
        self.run(f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in fields)} WHERE id = ?", *fields.values(), id)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[None]:
        """A transaction that holds the write lock from its start. One inside another is part of it.

        Without `durable`, a power cut may lose the transaction but cannot damage the store.
        """
        if not self._connection.in_transaction:
            self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    def in_batches(self, items: Iterable[Item], act: Callable[[Item], object]) -> Iterator[int]:
        """Act on each item, in transactions so short that other writers go on. Yields how many are committed."""
        waiting, done = iter(items), 0
        for first in waiting:
            with self.write():
                deadline = time.monotonic() + _BATCH_SECONDS
                for item in chain([first], waiting):
                    act(item)
                    done += 1
                    if time.monotonic() > deadline:
                        break
            yield done
            time.sleep(0.005)  # long enough for a waiting writer to get in

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see one state of the store."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def hurried(self, patience: float) -> Iterator[None]:
        """For writes that are worth less than a wait."""
        before, self.patience = self.patience, min(patience, self.patience)
        try:
            yield
        finally:
            self.patience = before

    def flush_log(self) -> bool:
        """Empty the write-ahead log, which holds old pages. False while another process is reading from it."""
        with self.hurried(5):
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_current(self) -> bool:
        """False once the file was removed, replaced or reshaped: a long-lived process must then open it again."""
        if not os.path.exists(self.path) or os.stat(self.path).st_ino != self._inode:
            return False
        return bool(self.value("PRAGMA schema_version") == self._shape)

    def close(self, *, tidy: bool = True) -> None:
        """The last to close moves the log into the main file, which waits for the disk. Without `tidy`, a short log
        is left for another to move."""
        if not tidy and os.path.exists(log := f"{self.path}-wal") and os.path.getsize(log) < _SHORT_LOG:
            self._connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self._connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.run(begin)
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.run("ROLLBACK")

    def _wait(self, attempts: int) -> bool:
        """SQLite's own handler backs off to 100 ms, and so starves behind a writer that pauses only briefly."""
        if not attempts:
            self._waiting_since = time.monotonic()
        time.sleep(0.002)
        return time.monotonic() - self._waiting_since < self.patience

    def _migrate(self) -> None:
        deadline = time.monotonic() + self.patience
        while True:
            try:
                self.run("PRAGMA journal_mode = WAL")  # this ignores the busy handler
                break
            except Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        with self.write():
            version = self.value("PRAGMA user_version")
            if version > len(schema.MIGRATIONS):
                raise Unavailable(f"{self.path} was written by a newer Eunoe. Run `eunoe update`, and restart agents.")
            for migration in schema.MIGRATIONS[version:]:
                self.run(migration)
            self.run(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _explain(self, error: Exception) -> EunoeError:
        if isinstance(error, apsw.BusyError | apsw.LockedError):
            return Busy("Another process is writing to the store. Nothing was changed; try again in a moment.")
        if isinstance(error, apsw.FullError):
            step = "Free some disk space and try again."
        elif isinstance(error, OSError | apsw.CantOpenError | apsw.ReadOnlyError | apsw.IOError):
            step = f"Check that {self.home} is a folder you can write to, on a disk with room."
        else:
            step = (
                "If only the search index is damaged, `eunoe index --rebuild` mends it. "
                "Otherwise move that file aside and keep it; then put in a copy if you have one, or start anew."
            )
        return Unavailable(f"Cannot use the store at {self.path}: {error}. {step}")
