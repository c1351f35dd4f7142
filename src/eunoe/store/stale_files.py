"""Removing the stale files that a killed process or a full disk leaves. They may hold text that is later erased."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from glob import glob

from eunoe.system import home_files

_ABANDONED_AFTER = 10  # seconds; a draft is written in one go
_DRAFT_SUFFIX = f".{'[0-9a-f]' * 8}.tmp"  # as `disk.write` names them
_GIT_LEFTOVERS = "*.lock refs/*/*.lock fast_import_crash_* objects/*/tmp_* objects/pack/.tmp-* objects/pack/*.keep"


def remove_drafts(home: str) -> None:
    """Delete the home's temporary files that interrupted writes left behind, once they are ten seconds old."""
    _remove(home, (name + _DRAFT_SUFFIX for name in home_files.ALL if not name.endswith("/")), _ABANDONED_AFTER)


def remove_git_leftovers(folder: str, older_than: float) -> None:
    """Delete a git folder's lock files and temporary objects that are at least `older_than` seconds old."""
    _remove(folder, _GIT_LEFTOVERS.split(), older_than)


def is_complete_repository(folder: str) -> bool:
    """Return whether a git folder has its essential parts. Making or removing one can stop half-way."""
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def _remove(folder: str, patterns: Iterable[str], older_than: float) -> None:
    for path in (os.path.join(folder, name) for pattern in patterns for name in glob(pattern, root_dir=folder)):
        with suppress(OSError):
            if abs(time.time() - os.path.getmtime(path)) >= older_than:
                os.remove(path)
