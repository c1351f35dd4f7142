"""The log of folders that moved to another project. History replays it on opening, and again after a restore."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from eunoe.store import tombstones
from eunoe.system import home as disk

FILE = "history.moved"


class FolderMove(NamedTuple):
    """A folder's move from one project to another."""

    folder: str  # a digest of its path
    since: float  # with `until`: the time in which the folder had that path
    until: float
    from_uid: str
    to_uid: str


def add(home: str, departures: Iterable[FolderMove]) -> None:
    tombstones.append(os.path.join(home, FILE), "".join(f"\n{' '.join(map(str, each))}\n" for each in departures))


def read(home: str) -> list[FolderMove]:
    found = []
    for line in disk.read(os.path.join(home, FILE)).splitlines():
        with suppress(ValueError):  # a blank line, or one that a crash cut short
            folder, since, until, from_uid, to_uid = line.split()
            if len(to_uid) == len(from_uid):
                found.append(FolderMove(folder, float(since), float(until), from_uid, to_uid))
    return found
