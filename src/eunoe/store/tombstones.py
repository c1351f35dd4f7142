"""The uids of erased memories. They are kept outside the database, so that no restored copy forgets them."""

import os

from eunoe import home as files
from eunoe.store.database import Database


def read(home: str) -> set[str]:
    return set(files.read(_path(home)).split())


def add(db: Database, uids: set[str]) -> None:
    """Also notes that the database knows of them all. Call with the write lock held, which guards the file too."""
    files.write(_path(db.home), "".join(f"{uid}\n" for uid in sorted(read(db.home) | uids)), durable=True)
    db.run("INSERT OR REPLACE INTO meta VALUES ('tombstones', ?)", _size(db))


def are_news(db: Database) -> bool:
    """Whether the database is from before an erasure, as a restored copy can be."""
    size = _size(db)
    return size != "0" and size != db.value("SELECT value FROM meta WHERE name = 'tombstones'")


def _size(db: Database) -> str:
    return str(os.path.getsize(_path(db.home)) if os.path.exists(_path(db.home)) else 0)


def _path(home: str) -> str:
    return os.path.join(home, "tombstones")
