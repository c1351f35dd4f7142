"""Append-only files beside the databases, for facts that must outlive a restored or rebuilt database."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from eunoe.system import disk

if TYPE_CHECKING:
    from eunoe.store.database_protocol import DatabaseProtocol


class AppendLog:
    """An append-only file of one entry a line. A database records in `meta`, under `key`, how much it has applied."""

    def __init__(self, file: str, key: str = "", end: str = "") -> None:
        self.file, self._key, self._end = file, key, end

    def path(self, home: str) -> str:
        return os.path.join(home, self.file)

    def append(self, home: str, entries: Iterable[str]) -> None:
        """Append entries to the log, one a line, and flush them to disk."""
        if not (lines := "".join(f"\n{entry}{self._end}" for entry in entries)):
            return
        with open(self.path(home), "ab", opener=disk.open_private) as file:
            is_new = not file.tell()
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            disk.sync_parent(self.path(home))

    def read(self, home: str) -> str:
        return disk.read(self.path(home))

    def size(self, home: str) -> int:
        return os.path.getsize(self.path(home)) if os.path.exists(self.path(home)) else 0

    def modified_at(self, home: str) -> float:
        return disk.mtime(self.path(home))

    def applied(self, db: "DatabaseProtocol") -> int:
        """Return the position in the log up to which a database has applied it."""
        return int(db.value("SELECT value FROM meta WHERE name = ?", self._key) or 0)

    def set_applied(self, db: "DatabaseProtocol", position: int) -> None:
        db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", self._key, str(position))

    def has_unapplied(self, db: "DatabaseProtocol") -> bool:
        """Return whether a database has yet to apply part of this log, as after a restore. It compares byte counts."""
        size = self.size(db.home)
        return size > 0 and size != self.applied(db)


TOMBSTONES = AppendLog("tombstones", "tombstones")  # `tombstones.py` has its format
