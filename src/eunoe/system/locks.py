"""File locks between processes, released when the holder dies. `filelock` is too slow for a hook to import."""

import os
import sys
import time

from eunoe.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def acquire(path: str) -> int | None:
    """Lock a file without waiting, and return the descriptor whose closing unlocks it; or None if it is held."""
    descriptor = disk.open_private(path, os.O_RDWR | os.O_CREAT)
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


class Lock:
    """A file lock for a `with` block. It waits up to `timeout` seconds, calling `meanwhile`, and then raises `busy`."""

    def __init__(
        self,
        path: str,
        timeout: float = float("inf"),
        busy: Exception | type[Exception] = TimeoutError,
        *,
        pause: float = 0.01,
        meanwhile: "Callable[[], None]" = lambda: None,
    ) -> None:
        self._path, self._timeout, self._busy, self._pause, self._meanwhile = path, timeout, busy, pause, meanwhile

    def wait(self) -> int:
        """Wait for the file lock, and return the descriptor whose closing releases it. Raises after the timeout."""
        deadline = time.monotonic() + self._timeout
        while (descriptor := acquire(self._path)) is None:
            if time.monotonic() > deadline:
                raise self._busy
            self._meanwhile()
            time.sleep(self._pause)
        return descriptor

    def __enter__(self) -> None:
        self._descriptor = self.wait()

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


def is_held(path: str) -> bool:
    """Return whether any process holds the lock on this file."""
    if not os.path.exists(path):
        return False
    if (descriptor := acquire(path)) is None:
        return True
    os.close(descriptor)
    return False
