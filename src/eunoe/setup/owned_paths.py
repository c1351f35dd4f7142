"""Finding Eunoe's own files in a home. A home that the user chose may hold others, which are never touched."""

import os
from contextlib import suppress
from glob import glob
from typing import NamedTuple

from eunoe.errors import EunoeError
from eunoe.files.file_paths import FOLDER, MADE_BY_US
from eunoe.history import storage
from eunoe.hosts import call_times
from eunoe.store import backups, db_copy, spool

GUEST_HOMES = "assistant/users/[0-9]*/"
_HEX = "[0-9a-f]"
# Patterns, each under the file that must be there too if its name is one that anybody might use. A database's stands
# for its logs as well, and one that ends in "/" for a folder with all that is in it.
_OURS = {
    "": (
        "eunoe.db eunoe.numbers tombstones tombstones.lines history.forgotten history.moved "
        "forget.previews announcements "
        "faults.log faults.noticed hosts.json settings.toml settings.cache off off.ended off.sessions/ "
        "live/*.session "
        "anchors.lock backups.due backups.failure backups.lock worker.address worker.lock worker.sock "
        "worker.start files.lock reflect.lock reflect.files.lock reflect.queued.lock serve-*-[0-9]*.lock "
        f"code/{_HEX * 16}.db code/{_HEX * 16}.db.lock sync.lock token.lock chatgpt.lock"
    ),
    f"{FOLDER}/{MADE_BY_US}": f"{FOLDER}/",
    "token.lock": "token",
    "chatgpt.lock": "chatgpt.json",
    "sync.lock": (
        "sync/git.json sync/git/ sync/failure sync/due sync/starting sync/team.json sync/team.token sync/team.outcome"
    ),
    # The owner's workspace stays: they may have put work of their own there.
    "assistant/state.db": (
        "assistant/state.db assistant/.env assistant/lock assistant/address assistant/owner assistant/private/ "
        f"{GUEST_HOMES} assistant.log"
    ),
}


class OwnedPaths(NamedTuple):
    """The existing paths in a home that are Eunoe's."""

    files: list[str]
    trees: list[str]  # folders that are Eunoe's with all that is in them, whatever its mode
    folders: list[str]  # that hold some of those, and perhaps other things. The home itself comes last


def find(home: str) -> OwnedPaths:
    patterns = [each for sign, own in _OURS.items() if os.path.exists(os.path.join(home, sign)) for each in own.split()]
    if os.path.basename(home) == ".eunoe" or _has_own_history(home):
        patterns.append(storage.FILE)
    patterns += [each + side for each in patterns if each.endswith(".db") for side in backups.FILE_SUFFIXES[1:]]
    names = [(each, name) for each in patterns for name in glob(each, root_dir=home)]
    trees = [os.path.normpath(os.path.join(home, name)) for each, name in names if each.endswith("/")]
    named = [os.path.normpath(os.path.join(home, name)) for _, name in names] + call_times.paths()
    with suppress(PermissionError):
        named += [*spool.pending(home), *backups.paths(home)]
    files = [path for path in dict.fromkeys(named) if os.path.lexists(path) and not os.path.isdir(path)]
    usual = (os.path.join(home, name) for name in ("calls", "live", "spool", "code", backups.FOLDER, backups.DAMAGED))
    inner_first = sorted({*usual, *map(os.path.dirname, files + trees)} - {home}, reverse=True)
    return OwnedPaths(files, trees, [*inner_first, home])


def _has_own_history(home: str) -> bool:
    """Return whether `history.db` is Eunoe's. Other programs use that name too."""
    with suppress(EunoeError), db_copy.open_as_is(home, storage.FILE) as db:
        return {"turns", "bookmarks"} <= set(db.column("SELECT name FROM sqlite_schema"))
    return False
