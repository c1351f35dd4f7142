"""The log of what has been erased, kept outside the database so that no restored copy forgets it.

It holds uids of memories, versions and projects, marks of sessions and messages, and digests of passages.
"""

import os
from collections.abc import Callable

from eunoe.store.database import Database, digest
from eunoe.system import home as disk

FILE, LINES = "tombstones", "tombstones.lines"
CUT = "cut:"  # before the uid of a version from which text was cut
_MTIME_SLACK = 2  # seconds by which a file's time may be behind


def read(home: str) -> set[str]:
    return set(disk.read(os.path.join(home, FILE)).split())


def message_mark(session: str | None, at: float, text: str) -> str:
    """Return the tombstone for a prompt, an answer or a turn, which is the same in every copy and on every device."""
    return f"said:{digest((session or '').partition('@')[0], float(at), text)}"


def cut_mark(version_uid: str) -> str:
    """Return the tombstone for a version from which text was cut."""
    return CUT + version_uid


def add(db: Database, uids: set[str]) -> None:
    """Log tombstones, and record that the database has applied them. Hold the write lock, which guards the file."""
    append(os.path.join(db.home, FILE), "".join(f"\n{uid}" for uid in sorted(uids)))
    db.run("INSERT OR REPLACE INTO meta VALUES ('tombstones', ?)", _size(db))


def append(path: str, lines: str) -> None:
    """Append to a log durably. Start each line with a line end, so that one torn by a crash spoils no other."""
    if not lines:
        return
    with open(path, "ab", opener=disk.open_private) as file:
        is_new = not file.tell()
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        disk.sync_parent(path)


def erased_quote_matcher(home: str) -> Callable[[str, float], bool]:
    """Return a function that tells whether a text, said at a given time, quotes a memory erased afterwards."""
    path, known = os.path.join(home, LINES), None
    last = os.path.getmtime(path) + _MTIME_SLACK if os.path.exists(path) else -1

    def is_quote(text: str, at: float) -> bool:
        nonlocal known
        if at > last:  # the usual case, in which the phrases need not be loaded
            return False
        from eunoe.store import phrases
        from eunoe.text import distinctive

        if known is None:
            known = phrases.Phrases(disk.read(path))
        words = phrases.words(text)
        # Version 0.1.0 recorded every line of an erased memory, the commonplace ones too.
        return any(not distinctive.is_stock_phrase(words[start:stop]) for _, start, stop in known.find(words, at))

    return is_quote


def has_unapplied(db: Database) -> bool:
    """Return whether the log has tombstones that the database has not applied, as after a restore."""
    size = _size(db)
    return size != "0" and size != db.value("SELECT value FROM meta WHERE name = 'tombstones'")


def _size(db: Database) -> str:
    path = os.path.join(db.home, FILE)
    return str(os.path.getsize(path) if os.path.exists(path) else 0)
