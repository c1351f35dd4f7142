"""A short log of what went wrong where nobody was watching: in a hook or in the worker."""

import os
from contextlib import suppress

from eunoe import clock
from eunoe import home as files
from eunoe.errors import EunoeError
from eunoe.text import display, intake

_KEPT = 200


def record(home: str, where: str, error: BaseException) -> str:
    """Returns the cause as logged, and never raises.

    Of an unexpected error only its kind and place are kept, because its message may quote the user.
    """
    if isinstance(error, EunoeError | OSError):
        cause = display.line(intake.overhear(str(error), 1000))
    else:
        cause, frame = type(error).__name__, error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        if frame:
            cause += f" at {os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}"
    with suppress(OSError):
        lines = [*recent(home)[1 - _KEPT :], f"{clock.iso(clock.now())} {where}: {cause}"]
        files.write(os.path.join(home, "faults.log"), "\n".join(lines) + "\n")
    return cause


def recent(home: str) -> list[str]:
    return files.read(os.path.join(home, "faults.log")).splitlines()
