"""A queue of notices that the user sees once, in the next conversation. None may quote a memory: erasure skips it."""

import os
from contextlib import suppress

from eunoe.system import disk

FILE = disk.ANNOUNCEMENTS
_SHOWN_AT_ONCE = 5
_MAX_BYTES = 100_000  # a user whose agents show no notices never takes any


def post(home: str, line: str) -> None:
    path = os.path.join(home, FILE)
    if os.path.exists(path) and os.path.getsize(path) > _MAX_BYTES:
        disk.write(path, "".join(disk.read(path).splitlines(keepends=True)[-100:]))
    with open(path, "a", encoding="utf-8", errors="replace", opener=disk.open_private) as file:
        file.write(" ".join(line.split()) + "\n")


def take(home: str) -> list[str]:
    """Remove the oldest five notices for the user from their queue, and return them."""
    path = os.path.join(home, FILE)
    claimed = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        os.replace(path, claimed)  # so that two hooks do not both show them
    except OSError:
        return []
    try:
        lines = list(dict.fromkeys(disk.read(claimed).splitlines()))
        for line in lines[_SHOWN_AT_ONCE:]:
            post(home, line)
        disk.remove(claimed)
    except OSError:
        with suppress(OSError):
            os.replace(claimed, path)  # put them back by a rename, which works on a full disk
        return []
    return [f"Eunoe: {line}" for line in lines[:_SHOWN_AT_ONCE]]
