"""`eunoe off`: folders and sessions in which nothing is captured or injected. It works without the store."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from eunoe import settings
from eunoe.errors import Invalid
from eunoe.system import clock, dir_identity, disk, git

AS_MODEL = "EUNOE_AS_MODEL"  # set for an agent's program that Eunoe runs as its model, whose hooks must do nothing
UNREADABLE = "the list of folders where it is off, which cannot be read"  # so any folder may be on it
ENDED = "off.ended"
SKIPPED_SESSIONS = "off.sessions"  # a folder with a file for each session, whose mtime is when a hook last skipped it
SKIPPED_RETENTION = 90 * clock.DAY
_OFF = ".off"  # suffix of such a file if Eunoe was off, rather than only not capturing prompts
_EXPIRED = "earlier"  # keeps the expired `.off` files as lines, since a transcript can be imported at any age


def off_reason(home: str, folder: str) -> str | None:
    """Return why Eunoe is off in a folder (a variable's name, a switched-off folder or `UNREADABLE`), or None."""
    if (value := os.environ.get("EUNOE_OFF")) and settings.parse_bool(value) is not False:
        return "EUNOE_OFF"
    if os.environ.get(AS_MODEL):
        return AS_MODEL
    try:
        listed = _off_folders(home)
    except Invalid:
        return UNREADABLE
    above = _enclosing_folders(folder) if listed else []
    return next((each for each in above for entry in listed.items() if _is_same_folder(each, *entry)), None)


def why_unreadable(home: str) -> str:
    """Return why the list of folders where Eunoe is off cannot be read, and what to do about it; or ""."""
    try:
        _off_folders(home)
    except Invalid as error:
        return str(error)
    return ""


def was_off_until(home: str, folder: str) -> float:
    """Return when Eunoe was last switched back on in a folder, or 0. What was said before that must not be read."""
    ended = _read_list(home, ENDED)
    return max((float(ended[each]) for each in _enclosing_folders(folder) if each in ended), default=0) if ended else 0


def record_skipped_session(home: str, session: str, *, off_in: str = "") -> None:
    """Record that a session was not captured up to now, and expire old records. `off_in` is the opted-out folder."""
    if not os.path.isdir(home):
        return
    path, now = _session_file(home, session) + (_OFF if off_in else ""), clock.now()
    if is_new := not os.path.exists(path):
        with open(path, "w", encoding="utf-8", opener=disk.open_private) as note:
            note.write(f"{now} {_digest(os.path.realpath(off_in))}" if off_in else "")
    os.utime(path, (now, now))
    if is_new:
        _expire_sessions(home)


def _expire_sessions(home: str) -> None:
    """Delete the files of sessions skipped over 90 days ago, keeping those where Eunoe was off as lines of one file."""
    for entry in os.scandir(os.path.join(home, SKIPPED_SESSIONS)):
        with suppress(FileNotFoundError):
            if entry.name != _EXPIRED and (at := entry.stat().st_mtime) < clock.now() - SKIPPED_RETENTION:
                if entry.name.endswith(_OFF):
                    with open(os.path.join(home, SKIPPED_SESSIONS, _EXPIRED), "ab", opener=disk.open_private) as file:
                        file.write(f"\n{entry.name}\t{at}\n{disk.read(entry.path)}\t{at}".encode())
                os.remove(entry.path)


def skipped_until(home: str, session: str) -> float:
    """Return the time up to which a session must not be read: when a hook last skipped it, or else 90 days ago."""
    note = _session_file(home, session)
    return max(disk.mtime(note), disk.mtime(note + _OFF), clock.now() - SKIPPED_RETENTION)


def session_off_lookup(home: str) -> Callable[[str], float]:
    """Return a cached function from a session's id to when a hook last found Eunoe off in it, or 0."""
    expired = _read_list(home, os.path.join(SKIPPED_SESSIONS, _EXPIRED))

    @cache
    def until(session: str) -> float:
        note = _session_file(home, session) + _OFF
        with suppress(ValueError):  # a crash has torn its line
            return disk.mtime(note) or float(expired.get(os.path.basename(note), 0))
        return clock.now() - SKIPPED_RETENTION

    return until


def off_periods_lookup(home: str) -> Callable[[str], list[tuple[float, float]]]:
    """Return a function from a folder to the periods (start, end) in which sessions ran with Eunoe off there."""
    folder = os.path.join(home, SKIPPED_SESSIONS)
    ends = _read_list(home, os.path.join(SKIPPED_SESSIONS, _EXPIRED))
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith(_OFF):
            ends[disk.read(os.path.join(folder, name))] = str(disk.mtime(os.path.join(folder, name)))
    by_folder: dict[str, list[tuple[float, float]]] = {}
    for note, end in ends.items():
        with suppress(ValueError):  # it is a session's name, a torn line, or an empty note of version 0.1.0
            start, where = note.split(" ")
            by_folder.setdefault(where, []).append((float(start), float(end)))

    @cache
    def periods(path: str) -> list[tuple[float, float]]:
        above = git.ancestors(os.path.realpath(path)) if by_folder and os.path.isabs(path) else []
        return [period for each in above for period in by_folder.get(_digest(each), [])]

    return periods


def _session_file(home: str, session: str) -> str:
    return os.path.join(home, SKIPPED_SESSIONS, _digest(session))


def _digest(text: str) -> str:
    from binascii import crc32

    data = text.encode(errors="replace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"


def _enclosing_folders(folder: str) -> list[str]:
    """Return a folder and all above it, and for a linked worktree the same in its main checkout."""
    folder = os.path.realpath(folder)
    covered = git.ancestors(folder)
    if checkout := git.find(folder):  # a worktree follows its main checkout, wherever it lies
        covered += git.ancestors(os.path.normpath(os.path.join(checkout.main, os.path.relpath(folder, checkout.root))))
    return covered


def set_folder(home: str, folder: str, *, on: bool) -> None:
    """Add a folder to the list of those where Eunoe is off or, with `on`, take it off the list and record when."""
    folder = os.path.realpath(folder)
    if "\n" in folder or "\r" in folder:
        raise Invalid("That folder has a line break in its path, which the list cannot hold. Name one above it.")
    before = _off_folders(home)
    listed = {path: identity for path, identity in before.items() if not _is_same_folder(folder, path, identity)}
    if on and listed != before:
        _write_list(home, ENDED, _read_list(home, ENDED) | {folder: str(clock.now())})
    _write_list(home, "off", listed | ({} if on else {folder: dir_identity.snapshot(folder)}))


def _write_list(home: str, name: str, listed: dict[str, str]) -> None:
    disk.write(os.path.join(home, name), (f"{path}\t{value}\n" for path, value in listed.items()), durable=True)


def _off_folders(home: str) -> dict[str, str]:
    """Read the list of folders that are off, which may be edited by hand. Raises `Invalid` if any line is unclear."""
    file = os.path.join(home, "off")
    try:
        if os.path.lexists(file) and not os.path.isfile(file):
            raise _unreadable(file, "is not a plain file")
        listed = _read_list(home, "off")
    except OSError as error:
        raise _unreadable(file, f"cannot be read ({error.strerror})") from error
    folders = {}
    for path, identity in listed.items():
        if path.lstrip().startswith("#"):
            folders[path] = identity  # a comment, which matches no folder and is written back
            continue
        if identity == "[]" and not os.path.isdir(path):
            path = os.path.expanduser(path.strip().strip("\"'"))
        if "\0" in path or "\ufffd" in path or not os.path.isabs(path):
            raise _unreadable(file, "has a line that is not a folder's whole path in UTF-8")
        folders[os.path.realpath(path) if identity == "[]" else path] = identity
    return folders


def _unreadable(file: str, why: str) -> Invalid:
    return Invalid(f"Eunoe is off everywhere, since {file}, its list of such folders, {why}. Mend or remove it.")


def _read_list(home: str, name: str) -> dict[str, str]:
    """Read a file of tab-separated lines into a dict, from a path or name to its folder identity or time."""
    lines = filter(str.strip, disk.read(os.path.join(home, name)).split("\n"))
    parts = (line.rpartition("\t") if "\t" in line else (line, "", "") for line in lines)  # a path can hold a tab
    return {path: identity or "[]" for path, _, identity in parts}


def _is_same_folder(folder: str, path: str, identity: str) -> bool:
    return os.path.normcase(folder) == os.path.normcase(path) or dir_identity.matches(folder, identity)
