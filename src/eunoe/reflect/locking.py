"""The file locks that keep reflection's processes apart."""

import os
from collections.abc import Callable

from eunoe import clock, locks
from eunoe.errors import Busy

RUNNING, QUEUED, FILING = "reflect.lock", "reflect.queued.lock", "reflect.files.lock"
_TIMEOUT = 30 * clock.MINUTE


def turn(home: str, name: str, meanwhile: Callable[[], None] = lambda: None) -> locks.Lock:
    busy = Busy("Another reflection is still running. `eunoe reflect log` shows it; try again later.")
    return locks.Lock(os.path.join(home, name), _TIMEOUT, busy, pause=0.2, meanwhile=meanwhile)
