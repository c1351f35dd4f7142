"""File signatures: numbers from `stat` that show whether a file has changed, without reading it."""

import os
import time

UNSURE, MISSING = 0, -1
_TICK = 2_000_000_000  # nanoseconds: the coarsest clock that a file system keeps


def of_stat(status: os.stat_result, now: int) -> int:
    """Return the signature of a `stat` result, or `UNSURE` if it is so new that another change might not show."""
    if -_TICK < now - status.st_ctime_ns < (_TICK if status.st_ctime_ns % 1_000_000 == 0 else _TICK // 40):
        return UNSURE
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_nlink))


def of_path(path: str, now: int = 0, *, follow: bool = False) -> int:
    """Return a file's signature, or `MISSING`. `now` is in nanoseconds."""
    try:
        return of_stat(os.stat(path, follow_symlinks=follow), now or time.time_ns())
    except OSError:
        return MISSING
