"""`faults.log`: a short log of the errors that nobody sees, in hooks and background processes."""

import os
from contextlib import suppress

from eunoe.errors import EunoeError
from eunoe.system import clock, disk
from eunoe.text import display, intake

FILE = "faults.log"
_MAX_LINES = 200
_LOCK_TIMEOUT = 2  # seconds, which is less than a hook may take
_REPAIRED = "doctor: repaired"


def record(home: str, where: str, error: BaseException) -> str:
    """Add an error to `faults.log`, and return its cause as logged. Never raises."""
    described = cause(error)
    _append(home, f"{where}: {described}")
    return described


def cause(error: BaseException) -> str:
    """Describe an error for `faults.log`: its redacted message or, if unexpected, only its type and source line."""
    if isinstance(error, EunoeError | OSError):
        return display.line(intake.redact_and_truncate(str(error), 1000))
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f" at {os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}" if frame else ""
    return type(error).__name__ + place


def record_repair(home: str) -> None:
    """Append a mark to `faults.log`, if it has faults, so that those before the mark are no longer reported."""
    if since(home, 0):
        _append(home, _REPAIRED)


def since(home: str, moment: float) -> list[str]:
    """Return the faults logged since a time and since the last repair. Each line starts with its time."""
    lines, first = disk.read(os.path.join(home, FILE)).rpartition(f" {_REPAIRED}\n")[2], clock.iso(moment)
    return [line for line in lines.splitlines() if first <= line < ":"]  # ":" comes after the digits


def _append(home: str, line: str) -> None:
    """Add a line to `faults.log` and drop the oldest, under a lock, since several processes may fail at once."""
    from eunoe.system import locks  # imported late, since a hook may only read the log

    path = os.path.join(home, FILE)
    with suppress(OSError), locks.Lock(os.path.join(home, "faults.lock"), _LOCK_TIMEOUT, pause=0.002):
        earlier = disk.read(path).splitlines()[1 - _MAX_LINES :]
        disk.write(path, "\n".join([*earlier, f"{clock.iso(clock.now())} {line}", ""]))
