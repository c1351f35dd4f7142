"""What has been erased: the uids of memories and projects, and marks of sessions.

They are kept outside the database, so that no restored copy forgets them.
"""

import os

from eunoe import home as files
from eunoe.store.database import Database

FILE = "tombstones"


def read(home: str) -> set[str]:
    return set(files.read(os.path.join(home, FILE)).split())


def add(db: Database, uids: set[str]) -> None:
    """Also notes that the database knows of them all. Call with the write lock held, which guards the file too."""
    if uids:
        if _size(db) == "0":
            files.write(os.path.join(db.home, FILE), "", durable=True)
        with open(os.path.join(db.home, FILE), "a", encoding="utf-8", newline="") as file:
            file.write("".join(f"\n{uid}" for uid in sorted(uids)))  # a line torn by a crash spoils no other
            file.flush()
            os.fsync(file.fileno())
    db.run("INSERT OR REPLACE INTO meta VALUES ('tombstones', ?)", _size(db))


def are_news(db: Database) -> bool:
    """Whether the database is from before an erasure, as a restored copy can be."""
    size = _size(db)
    return size != "0" and size != db.value("SELECT value FROM meta WHERE name = 'tombstones'")


def _size(db: Database) -> str:
    path = os.path.join(db.home, FILE)
    return str(os.path.getsize(path) if os.path.exists(path) else 0)
