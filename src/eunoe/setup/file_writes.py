"""Reading and replacing a host's config files, so that links, modes and folders stay as they were found."""

import errno
import os
import stat
import sys
from typing import NamedTuple

from eunoe.errors import Busy, Unavailable
from eunoe.setup.formats import lines
from eunoe.system import disk, git
from eunoe.text import display

# For each real path, what uninstalling must know to restore it exactly.
UndoState = dict[str, dict[str, str]]

_MAX_MIB = 256  # some hosts keep their history among their settings


class HostFileChange(NamedTuple):
    """The text of one file before and after set-up's edits."""

    path: str  # as the host knows it, which may be a link
    before: str | None  # None when there is no file
    after: str | None
    what: tuple[str, ...] = ()  # the labels of the edits that change it

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"


def read(path: str) -> str | None:
    """Return a file's text, or None if it does not exist. Raises unless it is a plain UTF-8 file."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_MIB << 20:
            raise OSError(
                f"{display.short_path(path)} is not a plain file of up to {_MAX_MIB} MiB. Mend that, and try again."
            )
        with open(path, "rb") as file:
            data = file.read()
    except FileNotFoundError:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise lines.Malformed("not UTF-8 text", data.count(b"\n", 0, error.start) + 1) from None


def require_writable(change: HostFileChange) -> None:
    """Raise if a host's config file is read-only, or no longer has the text on which the change was planned."""
    path, name = os.path.realpath(change.path), display.short_path(change.path)
    if read(path) != change.before:
        raise Busy(f"{name} was changed by another program just now. Run the command again.")
    # Replacing a file needs only its folder's permission, but the user made this one read-only on purpose.
    locked = change.before is not None and not (os.stat(path).st_mode & stat.S_IWUSR and os.access(path, os.W_OK))
    if locked or not os.access(_existing_folder(path), os.W_OK):
        raise Unavailable(f"{name} is read-only. Make it writable, or make the changes that --dry-run shows yourself.")


def overwrite(path: str, data: bytes) -> None:
    """Replace a file's contents in place, keeping its inode."""
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()


def write(path: str, text: str, undo: UndoState) -> None:
    """Write a file, keeping its mode, owner and hard links. `undo` notes a folder that was there but empty."""
    folder = _existing_folder(path)
    if not os.listdir(folder):
        undo[folder] = {"empty": ""}
    old = os.stat(path) if os.path.exists(path) else None
    if old and (old.st_nlink > 1 or (sys.platform != "win32" and old.st_uid != os.geteuid())):
        overwrite(path, text.encode())  # replacing it would break its hard links, or change its owner
        return
    try:
        disk.write(path, text, durable=True)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        overwrite(path, text.encode())  # a file that is mounted into a container cannot be replaced
    if old:
        os.chmod(path, stat.S_IMODE(old.st_mode))


def remove(path: str, undo: UndoState) -> None:
    """Delete a file, and the folders that set-up made for it if they are now empty."""
    os.remove(path)
    user = os.path.realpath(os.path.expanduser("~"))
    for folder in git.ancestors(path)[1:]:
        if os.listdir(folder) or undo.pop(folder, None) is not None or folder == user:
            break
        os.rmdir(folder)


def _existing_folder(path: str) -> str:
    return next(filter(os.path.isdir, git.ancestors(path)[1:]), path)
