"""Reading and replacing a host's config files, so that links, modes and folders stay as they were found."""

import difflib
import errno
import hashlib
import os
import re
import stat
import sys
from typing import NamedTuple

from eunoe.errors import Busy, Unavailable
from eunoe.setup.formats import lines
from eunoe.system import disk, git
from eunoe.text import redact

# For each real path, what uninstalling must know to restore it exactly.
UndoState = dict[str, dict[str, str]]

_MAX_MIB = 256  # some hosts keep their history among their settings
_WORD = re.compile(r"""\"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'{}\[\],:=]+""")
_OWN_WORD = re.compile(r"mcp|--tools|(mcp__eunoe__|mcp\(eunoe/)?mem_[a-z_]+\)?")


class HostFileChange(NamedTuple):
    """The text of one file before and after set-up's edits."""

    path: str  # as the host knows it, which may be a link
    before: str | None  # None when there is no file
    after: str | None
    what: tuple[str, ...] = ()  # the labels of the edits that change it

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        """Return the change as a unified diff without context, hiding the user's values, which may be secrets."""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        old_name = os.devnull if self.before is None else short_path(self.path)
        new_name = os.devnull if self.after is None else short_path(self.path)
        diff = list(difflib.unified_diff(old, new, old_name, new_name, n=0, lineterm=""))
        changed = diff[2:] if self.path.endswith((".md", ".js")) else _mask_user_values(diff[2:])
        return "\n".join([*diff[:2], *(redact.redact(line) if line[0] == "-" else line for line in changed)])


def _mask_user_values(changed: list[str]) -> list[str]:
    """Replace with "…" each value that appears on both sides of a diff, and so is the user's."""
    old, new = (
        {word[0].strip("\"'") for line in changed if line[0] == sign for word in _WORD.finditer(line, 1)}
        for sign in "-+"
    )
    kept = {word for word in old & new if not _OWN_WORD.fullmatch(word)}

    def mask(word: re.Match[str]) -> str:
        is_name = word.string.startswith((": ", ":{", ":[", ':"', " ="), word.end())
        return "…" if word[0].strip("\"'") in kept and not is_name else word[0]

    return [line if line[0] == "@" else line[0] + _WORD.sub(mask, line[1:]) for line in changed]


def short_path(path: str) -> str:
    """Abbreviate the user's home folder to `~`."""
    user = os.path.expanduser("~")
    return "~" + path[len(user) :] if path.startswith(user + os.sep) else path


def read(path: str) -> str | None:
    """Return a file's text, or None if it does not exist. Raises unless it is a plain UTF-8 file."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_MIB << 20:
            raise OSError(f"{short_path(path)} is not a plain file of up to {_MAX_MIB} MiB. Mend that, and try again.")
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
    path, name = os.path.realpath(change.path), short_path(change.path)
    if read(path) != change.before:
        raise Busy(f"{name} was changed by another program just now. Run the command again.")
    # Replacing a file needs only its folder's permission, but the user made this one read-only on purpose.
    locked = change.before is not None and not (os.stat(path).st_mode & stat.S_IWUSR and os.access(path, os.W_OK))
    if locked or not os.access(_existing_folder(path), os.W_OK):
        raise Unavailable(f"{name} is read-only. Make it writable, or make the changes that --dry-run shows yourself.")


def apply(change: HostFileChange, undo: UndoState, *, keep_copy: bool) -> None:
    """Write or delete a host's file. `keep_copy` backs it up first; the backup is dropped once the file matches it."""
    path = os.path.realpath(change.path)
    prefix = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    backup = os.path.join(backup_folder(), f"{prefix}-{os.path.basename(path)}")
    if keep_copy and change.before:
        _write(backup, change.before, undo)
    if change.after is None:
        _remove(path, undo)
    else:
        _write(path, change.after, undo)
        if read(backup) == change.after:
            _remove(backup, undo)


def backup_folder() -> str:
    """Return the folder for copies of host files. They may hold secrets, so it is outside the home and repositories."""
    return os.path.realpath(os.path.join(disk.cache_folder(), "host-backups"))


def overwrite(path: str, data: bytes) -> None:
    """Replace a file's contents in place, keeping its inode."""
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()


def _write(path: str, text: str, undo: UndoState) -> None:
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


def _remove(path: str, undo: UndoState) -> None:
    """Delete a file, and the folders that set-up made for it if they are now empty."""
    os.remove(path)
    user = os.path.realpath(os.path.expanduser("~"))
    for folder in git.ancestors(path)[1:]:
        if os.listdir(folder) or undo.pop(folder, None) is not None or folder == user:
            break
        os.rmdir(folder)


def _existing_folder(path: str) -> str:
    return next(filter(os.path.isdir, git.ancestors(path)[1:]), path)
