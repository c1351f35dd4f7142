"""A lock between processes that the system lets go of when its holder dies.

The `filelock` package does the same, but costs more to import than a whole hook may take.
"""

import os
import sys

from eunoe import home


def acquire(path: str) -> int | None:
    """Take the lock without waiting. It is held until the returned descriptor is closed."""
    descriptor = home.private(path, os.O_RDWR | os.O_CREAT)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def is_held(path: str) -> bool:
    if not os.path.exists(path):
        return False
    if (descriptor := acquire(path)) is None:
        return True
    os.close(descriptor)
    return False
