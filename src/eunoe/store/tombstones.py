"""The log of what has been erased, kept outside the database so that no restored copy forgets it."""

import re
from collections.abc import Callable, Iterable

from eunoe.store.append_log import TOMBSTONES, AppendLog
from eunoe.store.database import Database, digest

# `TOMBSTONES` holds uids of memories, versions and projects, and marks of sessions and messages.
PASSAGES = AppendLog("tombstones.lines")  # digests of the erased memories' passages
CUT = "cut:"  # before the uid of a version from which text was cut
_MTIME_SLACK = 2  # seconds by which a file's time may be behind


def read(home: str) -> set[str]:
    return set(TOMBSTONES.read(home).split())


def add(db: Database, marks: Iterable[str]) -> None:
    """Append tombstones to their log, and mark it as applied in this database. The caller holds the write lock."""
    TOMBSTONES.append(db.home, sorted(set(marks)))
    TOMBSTONES.set_applied(db, TOMBSTONES.size(db.home))


def session_mark(id: str, at: float) -> str:
    """Return the tombstone's text that marks a session as erased up to the time `at`."""
    return f"session:{digest(id)}:{at:015.3f}"


def erased_sessions(marks: Iterable[str]) -> dict[str, float]:
    """Return when each session among these tombstones was last erased, by the digest of its id."""
    found = (re.fullmatch(r"session:(\w+):(\d+\.\d+)", mark) for mark in sorted(marks) if ":" in mark)
    return {each[1]: float(each[2]) for each in found if each}


def erased_quote_matcher(home: str) -> Callable[[str, float], bool]:
    """Return a function that tells whether a text, said at a given time, quotes a memory erased afterwards."""
    known, modified_at = None, PASSAGES.modified_at(home)

    def is_quote(text: str, at: float) -> bool:
        nonlocal known
        if not modified_at or at > modified_at + _MTIME_SLACK:  # the usual case, which loads no phrases
            return False
        from eunoe.store import phrase_digests
        from eunoe.text import distinctive

        if known is None:
            known = phrase_digests.Phrases(PASSAGES.read(home))
        words = phrase_digests.words(text)
        # Version 0.1.0 recorded every line of an erased memory, the commonplace ones too.
        return any(not distinctive.is_stock_phrase(words[start:stop]) for _, start, stop in known.find(words, at))

    return is_quote
