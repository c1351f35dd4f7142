"""The backup copies of a host's config files, which set-up makes before it first changes them."""

import hashlib
import os

from eunoe.setup import file_writes
from eunoe.setup.file_writes import HostFileChange, UndoState
from eunoe.system import disk


def folder() -> str:
    """Return the folder for backups of hosts' config files. They may hold secrets, so it is in the cache."""
    return os.path.realpath(os.path.join(disk.cache_folder(), "host-backups"))


def apply_with_backup(change: HostFileChange, undo: UndoState, *, keep_copy: bool) -> None:
    """Write or delete a host's file, backing it up first if `keep_copy`. A backup that it now equals is deleted."""
    path = os.path.realpath(change.path)
    backup = os.path.join(folder(), f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}-{os.path.basename(path)}")
    if keep_copy and change.before:
        file_writes.write(backup, change.before, undo)
    if change.after is None:
        file_writes.remove(path, undo)
    else:
        file_writes.write(path, change.after, undo)
        if file_writes.read(backup) == change.after:
            file_writes.remove(backup, undo)
