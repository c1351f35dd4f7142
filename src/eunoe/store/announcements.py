"""Lines that wait for the user, who sees each once, in whichever agent's conversation next shows one.

A line names numbers, paths and commands. It quotes no memory, since erasing does not look here.
"""

import os
from contextlib import suppress

from eunoe import home as disk

FILE = "announcements"
_SHOWN = 5
_LARGEST = 100_000  # bytes; a user whose agents show no notices never takes any


def post(home: str, line: str) -> None:
    path = os.path.join(home, FILE)
    if os.path.exists(path) and os.path.getsize(path) > _LARGEST:
        disk.write(path, "".join(disk.read(path).splitlines(keepends=True)[-100:]))
    with open(path, "a", encoding="utf-8", errors="replace", opener=disk.private) as file:
        file.write(" ".join(line.split()) + "\n")


def take(home: str) -> list[str]:
    """The oldest few. The others wait for the next time."""
    path = os.path.join(home, FILE)
    try:
        os.replace(path, mine := f"{path}.{os.urandom(4).hex()}.tmp")  # so that two hooks do not both show them
    except OSError:
        return []
    try:
        lines = list(dict.fromkeys(disk.read(mine).splitlines()))
        for line in lines[_SHOWN:]:
            post(home, line)
        disk.remove(mine)
    except OSError:
        with suppress(OSError):
            os.replace(mine, path)  # which takes no room on a full disk
        return []
    return [f"Eunoe: {line}" for line in lines[:_SHOWN]]
