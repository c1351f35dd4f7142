"""Reading and replacing files that belong to someone else: links, modes and folders stay as they were found."""

import difflib
import hashlib
import os
import stat
from typing import NamedTuple

from eunoe import home
from eunoe.errors import Busy, Unavailable
from eunoe.setup.formats import lines

# A real path -> what has to be known later to leave it as it was found.
Found = dict[str, dict[str, str]]


class Change(NamedTuple):
    path: str  # as the host knows it, which may be a link
    before: str | None  # None when there is no file
    after: str | None
    what: tuple[str, ...] = ()

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        old_name, new_name = (os.devnull if text is None else short(self.path) for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, old_name, new_name, n=2, lineterm=""))


def short(path: str) -> str:
    user = os.path.expanduser("~")
    return "~" + path[len(user) :] if path.startswith(user + os.sep) else path


def read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except FileNotFoundError:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise lines.Malformed("not UTF-8 text", data.count(b"\n", 0, error.start) + 1) from None


def check(change: Change) -> None:
    """Refuse what could not be written, so that a host is changed whole or not at all."""
    path = os.path.realpath(change.path)
    if read(path) != change.before:
        raise Busy(f"{short(change.path)} was changed by another program just now. Run the command again.")
    # Replacing a file needs only its folder's permission, but a read-only file is a wish of the user's.
    locked = change.before is not None and not (os.stat(path).st_mode & stat.S_IWUSR and os.access(path, os.W_OK))
    if locked or not os.access(_existing_folder(path), os.W_OK):
        raise Unavailable(
            f"{short(change.path)} is read-only. Make it writable, or make the changes that --dry-run shows yourself."
        )


def apply(change: Change, found: Found, *, keep_copy: bool) -> None:
    """A copy that was kept goes again once the file is the same as it."""
    path = os.path.realpath(change.path)
    backup = os.path.join(backups(), f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}-{os.path.basename(path)}")
    if keep_copy and change.before:
        _write(backup, change.before, found)
    if change.after is None:
        _remove(path, found)
    else:
        _write(path, change.after, found)
        if read(backup) == change.after:
            _remove(backup, found)


def backups() -> str:
    """Not in Eunoe's home, which holds no secrets, and not beside the file, which may be in a repository."""
    return os.path.realpath(os.path.join(home.cache(), "host-backups"))


def _write(path: str, text: str, found: Found) -> None:
    if not os.listdir(folder := _existing_folder(path)):
        found[folder] = {"empty": ""}
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    home.write(path, text, durable=True)
    if mode is not None:
        os.chmod(path, mode)


def _remove(path: str, found: Found) -> None:
    os.remove(path)
    user = os.path.realpath(os.path.expanduser("~"))
    while not os.listdir(path := os.path.dirname(path)) and not found.pop(path, None) and path != user:
        os.rmdir(path)


def _existing_folder(path: str) -> str:
    while not os.path.isdir(path := os.path.dirname(path)) and os.path.dirname(path) != path:
        continue
    return path
