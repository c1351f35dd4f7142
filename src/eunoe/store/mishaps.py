"""What a killed process or a full disk leaves behind. It takes room, and may hold text that is later erased."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from glob import glob

_ABANDONED = 10  # seconds; a draft is written in one go
_NO_ROOM = 1 << 20  # bytes; a write that fails gives back what it had taken
_DRAFT = f"*.{'[0-9a-f]' * 8}.tmp"  # as `home.write` names them
# How the names of Eunoe's own files begin: a home that the user chose may hold other things too.
_OWN = "announcements backups. chatgpt. eunoe. faults. forget. hosts. off settings. token worker. spool/ sync/"
_OF_GIT = "*.lock refs/*/*.lock fast_import_crash_* objects/*/tmp_* objects/pack/.tmp-* objects/pack/*.keep"


def remove_drafts(home: str) -> None:
    _remove(home, (start + _DRAFT for start in _OWN.split()), _ABANDONED)


def tidy_git(folder: str, older_than: float) -> None:
    """A lock would refuse every later change, and a pack that is marked to be kept would outlast an erasure."""
    _remove(folder, _OF_GIT.split(), older_than)


def is_whole_git(folder: str) -> bool:
    """Making a repository, or removing one, can stop half-way."""
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def of_git(folder: str, status: int, said: bytes) -> str:
    """The cause and the next step, if git failed for one of these two. Often it names neither, so the disk is asked."""
    import shutil

    if status < 0 or re.search(rb"(?m)died of signal|^Killed$", said):
        return "It was killed. Try again."
    is_full = bool(re.search(rb"No space left on device|Out of diskspace|Disk quota exceeded", said))
    with suppress(OSError):
        is_full = is_full or shutil.disk_usage(folder).free < _NO_ROOM
    return "The disk is full. Free some space and try again." * is_full


def _remove(folder: str, patterns: Iterable[str], older_than: float) -> None:
    for name in (name for pattern in patterns for name in glob(pattern, root_dir=folder)):
        with suppress(OSError):
            if abs(time.time() - os.path.getmtime(path := os.path.join(folder, name))) >= older_than:
                os.remove(path)
