"""When the next automatic backup is due, and starting the process that makes it. The start hook loads this."""

import os

from eunoe import clock
from eunoe import home as files

DUE, FAILURE = "backups.due", "backups.failure"  # the first one's time of change is the time that it is due
INTERVAL = 4 * clock.HOUR
_FIRST_AFTER = 10 * clock.MINUTE  # a home that is made and thrown away, as by a script, starts no process


def start_if_due(home: str) -> None:
    """Costs one `stat` when nothing is due. Never waits, and never raises."""
    try:
        if not os.path.exists(path := os.path.join(home, DUE)):
            _put_off(home, _FIRST_AFTER)
        elif not 0 < os.path.getmtime(path) - clock.now() <= INTERVAL + 2:  # the clock may have gone back
            start(home)
    except OSError:  # a home that cannot be written is told by whatever writes next
        return


def start(home: str) -> None:
    _put_off(home, INTERVAL)
    from eunoe import spawn

    spawn.module("eunoe.actions.upkeep", home)


def failure(home: str) -> str:
    """Why the last automatic backup failed, unless one has been made since."""
    return files.read(os.path.join(home, FAILURE))


def _put_off(home: str, seconds: float) -> None:
    os.close(files.private(path := os.path.join(home, DUE), os.O_WRONLY | os.O_CREAT))
    os.utime(path, (clock.now() + seconds,) * 2)
