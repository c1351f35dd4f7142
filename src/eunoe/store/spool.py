"""The spool: redacted events that wait on disk, one file each, until the next process to open the store."""

import json
import os
import time
from typing import Any

from eunoe.errors import Unavailable
from eunoe.system import disk

MAX_ENTRIES = 1000


def put(home: str, entry: object, *, past_limit: bool = False) -> str:
    """Write an event to the spool, and return its path. Raises if the spool is full, unless `past_limit`."""
    if not past_limit and len(pending(home)) >= MAX_ENTRIES:
        raise Unavailable(f"The spool is full: {MAX_ENTRIES} events are waiting for the store. Run `eunoe doctor`.")
    path = os.path.join(home, "spool", f"{time.time_ns():020}-{os.urandom(4).hex()}.json")
    disk.write(path, json.dumps(entry, ensure_ascii=False), durable=True)
    return path


def pending(home: str) -> list[str]:
    """Return the paths of the events in the spool, oldest first."""
    folder = os.path.join(home, "spool")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(".json")]


def time_of(path: str) -> float:
    """Return when an entry was spooled."""
    start = os.path.basename(path)[:20]
    return int(start) / 1e9 if start.isdecimal() else time.time()


def read(path: str) -> Any:
    """Return the spooled event at a path, or None if it is gone or damaged."""
    try:
        return json.loads(disk.read(path))
    except ValueError:
        return None
