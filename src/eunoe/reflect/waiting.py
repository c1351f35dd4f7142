"""Taking turns between processes."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eunoe import clock, locks
from eunoe.errors import Busy

RUNNING, QUEUED, FILING = "reflect.lock", "reflect.queued.lock", "reflect.files.lock"
_PATIENCE = 30 * clock.MINUTE


@contextmanager
def turn(home: str, name: str, meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE
    while (held := locks.acquire(os.path.join(home, name))) is None:
        if time.monotonic() > deadline:
            raise Busy("Another reflection is still running. `eunoe reflect log` shows it; try again later.")
        meanwhile()
        time.sleep(0.2)
    try:
        yield
    finally:
        os.close(held)
