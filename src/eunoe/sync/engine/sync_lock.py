"""The lock that allows one sync cycle at a time in a home, whichever the remote."""

import os

from eunoe.errors import Busy
from eunoe.system import clock, jobs, locks

_TIMEOUT = 10 * clock.MINUTE  # for another cycle, which may be a new device's first


def hold(home: str) -> locks.Lock:
    """Return the lock that allows one sync cycle at a time in this home, for a `with` block."""
    busy = Busy("Another process is syncing. Try again when it has finished.")
    return locks.Lock(os.path.join(home, jobs.SYNC_LOCK), _TIMEOUT, busy, pause=0.05)
