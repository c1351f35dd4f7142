"""Where each open session of a host is working, for an MCP server that the host started somewhere else.

Each session has a small file, dated by its last hook. The store could not serve: it holds nothing of a folder where
Eunoe is off, and a hook that only reads does not write to it.
"""

import json
import os
from _blake2 import blake2b  # `hashlib` loads OpenSSL, which a hook cannot afford
from contextlib import suppress
from typing import NamedTuple

from eunoe.system import clock, disk

FOLDER = "live"
RUNNING_FOR = 30 * clock.MINUTE  # some hosts never say that a session has ended
_KEPT_FOR = clock.DAY


class LiveSession(NamedTuple):
    """Where an open session is working."""

    opened: list[str]  # its folder, or each folder of an editor's workspace
    touched: str = ""  # the repository of the file that it last worked on
    has_edited: bool = False  # whether it has edited that repository since the last prompt


def find(home: str, host: str, session: str) -> LiveSession | None:
    return _read(_path(home, host, session))


def running(home: str, host: str) -> list[LiveSession]:
    """Return where a host's sessions of the last 30 minutes work, the latest first. With no host, all hosts'."""
    times = _times(home)
    recent = [path for path in times if times[path] > clock.now() - RUNNING_FOR]
    own = [path for path in recent if not host or os.path.basename(path).startswith(f"{host}.")]
    return list(filter(None, map(_read, sorted(own, key=times.__getitem__, reverse=True))))


def record(home: str, host: str, session: str, live: LiveSession, stored: LiveSession | None) -> None:
    """Save where a session works, ignoring errors. A new session deletes the records of those idle for a day."""
    path, now = _path(home, host, session), clock.now()
    with suppress(OSError):
        if live != stored:
            disk.write(path, json.dumps(live))
        os.utime(path, (now, now))
        if not stored:
            for other, active_at in _times(home).items():
                if active_at < now - _KEPT_FOR:
                    disk.remove(other)


def end(home: str, host: str, session: str) -> None:
    with suppress(OSError):
        disk.remove(_path(home, host, session))


def _path(home: str, host: str, session: str) -> str:
    name = blake2b(session.encode(errors="replace"), digest_size=8).hexdigest()
    return os.path.join(home, FOLDER, f"{host}.{name}.session")


def _read(path: str) -> LiveSession | None:
    try:
        return LiveSession(*json.loads(disk.read(path)))
    except (OSError, TypeError, ValueError):  # there is none, or a power cut has torn it
        return None


def _times(home: str) -> dict[str, float]:
    with suppress(OSError), os.scandir(os.path.join(home, FOLDER)) as entries:
        return {entry.path: disk.mtime(entry.path) for entry in entries if entry.name.endswith(".session")}
    return {}
