"""Recognising a folder after it has been moved or renamed."""

import json
import os
from itertools import islice


def snapshot(folder: str) -> str:
    """Return JSON that identifies a folder even after it has moved: the inodes and times of its oldest entries."""
    entries = []
    for part in ("", ".git"):
        try:
            names = [os.path.join(part, entry.name) for entry in islice(os.scandir(os.path.join(folder, part)), 200)]
        except OSError:
            continue
        entries += sorted((identity, name) for name in names if (identity := _identity(folder, name)))[:3]
    return json.dumps(entries)


def matches(folder: str, recorded: str) -> bool:
    """Return whether a folder still has any entry that `snapshot` recorded, and so is the same folder."""
    try:
        return any(_identity(folder, name) == identity for identity, name in json.loads(recorded))
    except (ValueError, TypeError):  # the list of folders that are off can be edited by hand
        return False


def _identity(folder: str, name: str) -> list[int] | None:
    try:
        status = os.lstat(os.path.join(folder, name))
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_ino]
