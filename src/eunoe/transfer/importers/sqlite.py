"""Reading another tool's SQLite file, with its write-ahead log, without writing in it or beside it."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from eunoe.errors import Invalid
from eunoe.transfer.importers.fields import Fields

MAGIC = b"SQLite format 3\0"
_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
# Queues for syncing can hold text that the user has deleted. The rest is derived, or a tool's own bookkeeping.
_NOT_MEMORY = ("sync_", "sqlite_", "schema_versions", "pending_messages", "observation_vectors", "observation_stems")


class Tables:
    """The ordinary tables of a database. It tracks which of them have been read."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection, self._read = connection, set[str]()
        listed = connection.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'table'").fetchall()
        # A virtual table needs its module, which may be one that only its own program has.
        virtual = tuple(f"{name}_" for name, sql in listed if str(sql).upper().startswith("CREATE VIRTUAL"))
        self.names = {str(name) for name, _ in listed if not f"{name}_".startswith(virtual)}

    def rows(self, table: str) -> Iterator[Fields]:
        """Yield a table's rows with every column as text, or nothing if there is no such table."""
        self._read.add(table)
        if table not in self.names:
            return
        columns = [str(name) for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", [table])]
        # As bytes, because these files hold blobs where text belongs, and text cut in the middle of a character.
        wanted = ", ".join(f"CAST({_quoted(name)} AS BLOB)" for name in columns)
        for number, values in enumerate(self._connection.execute(f"SELECT {wanted} FROM {_quoted(table)}"), 1):
            texts = (value.decode(errors="replace") if isinstance(value, bytes) else None for value in values)
            record = dict(zip(columns, texts, strict=True))
            yield Fields(f"{table}, id {record['id']}" if record.get("id") else f"{table}, row {number}", record)

    def unread(self) -> list[str]:
        """Return the tables that have rows, may hold memories, and were never read."""
        others = (name for name in self.names - self._read if not name.startswith(_NOT_MEMORY))
        return [name for name in others if self._connection.execute(f"SELECT 1 FROM {_quoted(name)}").fetchone()]


@contextmanager
def open_read_only(path: Path) -> Iterator[Tables]:
    """Yield the tables of another tool's database, opened so that neither it nor its -wal and -shm files change."""
    path = path.resolve()
    logged, shared = (os.path.exists(f"{path}-{side}") for side in ("wal", "shm"))
    live = logged and shared  # its program may be running, so its locks are taken
    how = "readonly_shm=1" if live else f"vfs={_WITHOUT_LOCKS}" if logged else "immutable=1"
    before = path.stat().st_mtime_ns
    try:
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(f"{path.as_uri()}?{how}", flags=flags)) as connection:
            connection.set_busy_timeout(5000)
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
            if not live:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()  # the log's index stays in memory
            connection.execute("BEGIN")
            yield Tables(connection)
    except apsw.Error as error:
        step = "Close the program that uses it, or get a whole copy with its -wal file, and try again."
        raise Invalid(f"Cannot read {path.name}: {error}. {step}") from error
    if not live and path.stat().st_mtime_ns != before:
        raise Invalid(f"{path.name} changed while it was being read. Nothing was imported; try again.")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
