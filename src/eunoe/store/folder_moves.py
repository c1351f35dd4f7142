"""The log of folders that moved to another project, from which conversation history learns to follow them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from eunoe.store.append_log import AppendLog

LOG = AppendLog("history.moved", "departures", end="\n")  # its positions count moves, not bytes


class FolderMove(NamedTuple):
    """A folder's move from one project to another."""

    folder: str  # a digest of its path
    since: float  # from `since` to `until`, the folder had that path
    until: float
    from_uid: str
    to_uid: str


def add(home: str, moves: Iterable[FolderMove]) -> None:
    LOG.append(home, (" ".join(map(str, each)) for each in moves))


def read(home: str) -> list[FolderMove]:
    found = []
    for line in LOG.read(home).splitlines():
        with suppress(ValueError):  # a blank line, or one that a crash cut short
            folder, since, until, from_uid, to_uid = line.split()
            if len(to_uid) == len(from_uid):
                found.append(FolderMove(folder, float(since), float(until), from_uid, to_uid))
    return found
