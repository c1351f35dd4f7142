"""Reading a file of the repository, and nothing that a link would lead to."""

import os
import stat
import time

from eunoe import stamps
from eunoe.code import exclusions


def read(root: str, path: str) -> tuple[bytes, int, str | None]:
    """A file's bytes, its stamp, and why it stays out if it does. The checks are on the very file that is read."""

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))

    now = time.time_ns()
    try:
        with open(os.path.join(root, path), "rb", opener=opener) as file:
            stamp = stamps.stamp(status := os.fstat(file.fileno()), now)
            if status.st_nlink > 1 or not stat.S_ISREG(status.st_mode):
                return b"", stamp, "link"
            data = file.read(min(status.st_size, exclusions.LARGEST_FILE) + 1)
    except OSError:
        return b"", stamps.UNSURE, "cannot be read"
    return data, stamp, exclusions.for_bytes(path, data)
