"""Reading and replacing files that belong to someone else: links, modes and folders stay as they were found."""

import difflib
import errno
import hashlib
import os
import re
import stat
import sys
from typing import NamedTuple

from eunoe import home
from eunoe.errors import Busy, Unavailable
from eunoe.setup.formats import lines
from eunoe.text import redact

# A real path -> what has to be known later to leave it as it was found.
Found = dict[str, dict[str, str]]

_LARGEST = 256 << 20  # bytes; some hosts keep their history among their settings
_WORD = re.compile(r"""\"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'{}\[\],:=]+""")
_OWN_WORD = re.compile(r"mcp|--tools|(mcp__eunoe__|mcp\(eunoe/)?mem_[a-z_]+\)?")


class Change(NamedTuple):
    path: str  # as the host knows it, which may be a link
    before: str | None  # None when there is no file
    after: str | None
    what: tuple[str, ...] = ()

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        """Only what changes. Any value of the user's may be a secret, and a diff gets pasted and read by agents."""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        old_name, new_name = (os.devnull if text is None else short(self.path) for text in (self.before, self.after))
        diff = list(difflib.unified_diff(old, new, old_name, new_name, n=0, lineterm=""))
        changed = diff[2:] if self.path.endswith((".md", ".js")) else _without_kept_values(diff[2:])
        return "\n".join([*diff[:2], *(redact.redact(line) if line[0] == "-" else line for line in changed)])


def _without_kept_values(changed: list[str]) -> list[str]:
    """A line that Eunoe adds to, or takes from, shows the user's values on both sides of the diff."""
    old, new = (
        {word[0].strip("\"'") for line in changed if line[0] == sign for word in _WORD.finditer(line, 1)}
        for sign in "-+"
    )
    kept = {word for word in old & new if not _OWN_WORD.fullmatch(word)}

    def hidden(word: re.Match[str]) -> str:
        is_name = word.string.startswith((": ", ":{", ":[", ':"', " ="), word.end())
        return "…" if word[0].strip("\"'") in kept and not is_name else word[0]

    return [line if line[0] == "@" else line[0] + _WORD.sub(hidden, line[1:]) for line in changed]


def short(path: str) -> str:
    user = os.path.expanduser("~")
    return "~" + path[len(user) :] if path.startswith(user + os.sep) else path


def read(path: str) -> str | None:
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode) or status.st_size > _LARGEST:
            raise OSError(f"{short(path)} is not a plain file of up to {_LARGEST >> 20} MiB. Mend that, and try again.")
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


def overwrite(path: str, data: bytes) -> None:
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()


def _write(path: str, text: str, found: Found) -> None:
    if not os.listdir(folder := _existing_folder(path)):
        found[folder] = {"empty": ""}
    old = os.stat(path) if os.path.exists(path) else None
    if old and (old.st_nlink > 1 or (sys.platform != "win32" and old.st_uid != os.geteuid())):
        overwrite(path, text.encode())  # a new file would part from its other names, or change hands
        return
    try:
        home.write(path, text, durable=True)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        overwrite(path, text.encode())  # a file that is mounted into a container cannot be replaced
    if old:
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _remove(path: str, found: Found) -> None:
    os.remove(path)
    user = os.path.realpath(os.path.expanduser("~"))
    while not os.listdir(path := os.path.dirname(path)) and not found.pop(path, None) and path != user:
        os.rmdir(path)


def _existing_folder(path: str) -> str:
    while not os.path.isdir(path := os.path.dirname(path)) and os.path.dirname(path) != path:
        continue
    return path
