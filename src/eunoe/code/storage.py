"""Creating, locking, listing and deleting the index files: one database for each repository."""

import os
import time
import zlib
from contextlib import closing, suppress
from typing import NamedTuple

import apsw

from eunoe.code import index
from eunoe.errors import Busy, EunoeError
from eunoe.store.database import Database, digest
from eunoe.system import disk, git, locks
from eunoe.system.progress import Progress, no_progress
from eunoe.version import VERSION

FOLDER = "code"
_FORMAT = f"{VERSION} 3"  # raise the number when what is stored for a file changes between releases


class StoredIndex(NamedTuple):
    """An index file in the home."""

    file: str
    repository: str | None  # None if it cannot be read
    bytes: int


def index_file(root: str) -> str:
    """Return the path, within the home, of the index of a root's repository."""
    return os.path.join(FOLDER, f"{digest(_repository(root))[:16]}.db")


def open(home: str, file: str, root: str) -> Database:
    """Open a code index, and raise if its format differs. Creating one deletes those of repositories that are gone."""
    if not os.path.exists(os.path.join(home, file)):
        remove_files(home, file)  # a log without its database would be played into the new one
        # An index holds a copy of the source, which should not outlive its repository for long.
        for other in list_indexes(home):
            if other.repository and not os.path.exists(other.repository):
                remove_files(home, other.file)
    db = Database(home, file=file, migrations=[index.SCHEMA])
    try:
        if not (format := db.value("SELECT format FROM meta")):
            db.insert("meta", format=_FORMAT, repository=_repository(root))
        elif format != _FORMAT:
            raise apsw.FormatError(format)
    except BaseException:
        db.close()
        raise
    return db


def is_damage(error: BaseException) -> bool:
    """Return whether rebuilding the index may cure an error. All in it is derived, so that costs only time."""
    cause = error.__cause__ if isinstance(error, EunoeError) else error
    broken = apsw.CorruptError, apsw.NotADBError, apsw.FormatError, apsw.SQLError, apsw.ConstraintError
    return isinstance(cause, (*broken, zlib.error, ValueError, TypeError, LookupError, AttributeError))


def lock(home: str, file: str, progress: Progress, deadline: float) -> locks.Lock:
    """Return the file lock of a code index, which waits until the deadline and then raises `Busy`."""
    busy = Busy("Another process is indexing this repository. Try again in a moment.")
    path, report = os.path.join(home, f"{file}.lock"), "Waiting for another process to finish indexing"
    return locks.Lock(path, deadline - time.monotonic(), busy, pause=0.02, meanwhile=lambda: progress(report, 0, 0))


def list_indexes(home: str) -> list[StoredIndex]:
    folder, found = os.path.join(home, FOLDER), []
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    for file in [os.path.join(FOLDER, name) for name in names if name.endswith(".db")]:
        repository = None
        with suppress(EunoeError), closing(Database(home, 1, file=file, migrations=[index.SCHEMA])) as db:
            repository = db.value("SELECT repository FROM meta")
        found.append(StoredIndex(file, repository, _size(home, file)))
    return found


def delete(home: str, file: str) -> int:
    """Delete an index under its lock, and return the bytes freed."""
    if freed := _size(home, file):
        with lock(home, file, no_progress, time.monotonic() + 30):
            remove_files(home, file)
    return freed


def delete_all(home: str) -> int:
    """Delete every repository's index, and return the bytes freed."""
    return sum(delete(home, each.file) for each in list_indexes(home))


def remove_files(home: str, file: str) -> None:
    for path in _paths(home, file):
        disk.remove(path)


def _repository(root: str) -> str:
    return checkout.main if (checkout := git.find(root)) else root


def _size(home: str, file: str) -> int:
    return sum(os.path.getsize(path) for path in _paths(home, file) if os.path.exists(path))


def _paths(home: str, file: str) -> list[str]:
    return [os.path.join(home, file + part) for part in ("-wal", "-shm", "")]
