"""Marks of what was forgotten, so that reading a transcript again does not bring it back.

A mark is a digest that stands for a turn, or for all that a session, a project or a folder said until some moment.
They are kept in a file beside the database, which holds when that is lost or replaced by an older copy.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from eunoe import clock
from eunoe import home as files
from eunoe.errors import Busy
from eunoe.history import indexing
from eunoe.store.database import Database, digest, marks

FILE = "history.forgotten"
ALWAYS = float("inf")


def mark(kind: str, name: str) -> str:
    return digest(kind, name)


def add(home: str, forgotten: Iterable[str], until: float = ALWAYS) -> None:
    """Each line starts afresh, so one that a crash cut short spoils no other."""
    if lines := "".join(f"\n{each} {until}\n" for each in forgotten):
        with open(os.path.join(home, FILE), "ab", buffering=0, opener=files.private) as file:
            file.write(lines.encode())
            os.fsync(file.fileno())


def covers(db: Database, at: float, *standing_for: str) -> bool:
    sql = f"SELECT 1 FROM forgotten WHERE until >= ? AND mark IN ({marks(standing_for)})"
    return bool(db.value(sql, at, *standing_for))


def catch_up(db: Database, deadline: float = ALWAYS) -> None:
    """Take in the file's new marks, and remove the turns that they stand for. `Busy` if that runs past `deadline`."""
    path = os.path.join(db.home, FILE)
    size = os.path.getsize(path) if os.path.exists(path) else 0
    known = int(db.value("SELECT value FROM meta WHERE name = 'forgotten'") or 0)
    if size in (0, known):
        return
    with open(path, "rb") as file:
        file.seek(known if known < size else 0)
        read = [file.tell()]

        def take(line: bytes) -> None:
            if line.endswith(b"\n"):  # or it is still being written
                read[0] += len(line)
                with suppress(ValueError):
                    name, until = line.decode().split()
                    sql = "INSERT INTO forgotten VALUES (?1, ?2) ON CONFLICT DO UPDATE SET until = max(until, ?2)"
                    db.run(sql, name, float(until))
                    if turn_id := db.value("SELECT id FROM turns WHERE mark = ?", name):
                        indexing.delete(db, turn_id)
                db.run("INSERT OR REPLACE INTO meta VALUES ('forgotten', ?)", str(read[0]))

        for _ in db.in_batches(file, take):
            if clock.now() > deadline and read[0] < size:
                raise Busy("History is still forgetting. Try again in a moment.")
