"""The file locks that keep reflection's processes apart."""

import os
from collections.abc import Callable

from eunoe.errors import Busy
from eunoe.system import clock, locks

RUNNING, QUEUED, FILE_EDITS = "reflect.lock", "reflect.queued.lock", "reflect.files.lock"
_TIMEOUT = 30 * clock.MINUTE


def lock(home: str, name: str, meanwhile: Callable[[], None] = lambda: None) -> locks.Lock:
    busy = Busy("Another reflection is still running. `eunoe reflect log` shows it; try again later.")
    return locks.Lock(os.path.join(home, name), _TIMEOUT, busy, pause=0.2, meanwhile=meanwhile)
