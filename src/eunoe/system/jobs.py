"""When the next automatic backup or sync is due, and starting the processes that make them. Hooks load this."""

import os

from eunoe.system import clock
from eunoe.system import home as disk

DUE, FAILURE = "backups.due", "backups.failure"  # the first one's time of change is the time that it is due
INTERVAL = 4 * clock.HOUR
_FIRST_AFTER = 10 * clock.MINUTE  # a home that is made and thrown away, as by a script, starts no process

# The first exists while sync runs in the background, and is dated like `DUE`. The second, while a run waits to start.
SYNC_DUE, SYNC_STARTING, SYNC_FAILURE = (os.path.join("sync", name) for name in ("due", "starting", "failure"))
SYNC_LOCK, SYNC_CACHE = "sync.lock", os.path.join("sync", "git")
SYNC_INTERVAL, SYNC_LONGEST_WAIT = 3 * clock.MINUTE, 30 * clock.MINUTE
_SYNC_STARTS_WITHIN = 15  # seconds, of which it spends three waiting for more saves


def start_if_due(home: str) -> None:
    """Costs one `stat` for each of the two when nothing is due. Never waits, and never raises."""
    try:
        if _sync_is_due(home):
            _start_sync(home)
        if not os.path.exists(path := os.path.join(home, DUE)):
            put_off(home, DUE, _FIRST_AFTER)
        elif not 0 < os.path.getmtime(path) - clock.now() <= INTERVAL + 2:  # the clock may have gone back
            start(home)
    except OSError:  # a home that cannot be written is told by whatever writes next
        return


def start(home: str) -> None:
    put_off(home, DUE, INTERVAL)
    from eunoe.system import spawn

    spawn.module("eunoe.api.backup.create", home)


def failure(home: str) -> str:
    """Why the last automatic backup failed, unless one has been made since."""
    return disk.read(os.path.join(home, FAILURE))


def sync_soon(home: str) -> None:
    """After a change. One `stat` when sync is off. A remote that is failing is left until its next turn."""
    try:
        due = _sync_is_due(home)
        if due or (due is not None and not os.path.exists(os.path.join(home, SYNC_FAILURE))):
            _start_sync(home)
    except OSError:
        return


def sync_now(home: str) -> None:
    """Start a cycle even if none is scheduled, as for an erasure in a project that is no longer enrolled."""
    if os.path.isdir(os.path.dirname(os.path.join(home, SYNC_DUE))):
        put_off(home, SYNC_DUE, 0)
        sync_soon(home)


def put_off(home: str, name: str, seconds: float) -> None:
    disk.touch(path := os.path.join(home, name))
    os.utime(path, (clock.now() + seconds,) * 2)


def _sync_is_due(home: str) -> bool | None:
    """None when it is off."""
    try:
        return not 0 < os.path.getmtime(os.path.join(home, SYNC_DUE)) - clock.now() <= SYNC_LONGEST_WAIT + 2
    except FileNotFoundError:
        return None


def _start_sync(home: str) -> None:
    """A burst of saves starts one process. One that is late, with no cycle to wait for, was killed."""
    path = os.path.join(home, SYNC_STARTING)
    waited = abs(clock.now() - os.path.getmtime(path)) if os.path.exists(path) else float("inf")
    if waited < _SYNC_STARTS_WITHIN:
        return
    from eunoe.system import locks, spawn

    if waited > SYNC_INTERVAL or not locks.is_held(os.path.join(home, SYNC_LOCK)):
        put_off(home, SYNC_STARTING, 0)
        spawn.module("eunoe.sync.background", home)
