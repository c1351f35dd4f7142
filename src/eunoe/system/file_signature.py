"""File signatures: numbers from `stat` that show whether a file has changed, without reading it."""

import os
import time

UNSURE, MISSING = 0, -1
_TICK = 2_000_000_000  # nanoseconds: the coarsest clock that a file system keeps


def of_stat(status: os.stat_result, now: int) -> int:
    """Hash a `stat` result into a file signature, or return `UNSURE` if it is so new that a change might not show."""
    if -_TICK < now - status.st_ctime_ns < (_TICK if status.st_ctime_ns % 1_000_000 == 0 else _TICK // 40):
        return UNSURE
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_nlink))


def of_path(path: str, now: int = 0, *, follow: bool = False) -> int:
    """Return a hash of a file's times, size and inode; or `MISSING`, or `UNSURE` if it changed just now."""
    try:
        return of_stat(os.stat(path, follow_symlinks=follow), now or time.time_ns())
    except OSError:
        return MISSING
