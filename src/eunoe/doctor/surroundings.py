"""Checks of where the store lives: its folder, its disk and its settings."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress

from eunoe import settings, switch
from eunoe.doctor.findings import REPAIR, Finding, Patient
from eunoe.progress import Progress
from eunoe.setup import removal
from eunoe.text import display

_LEAST_ROOM = 100 << 20  # bytes
# Where processes cannot share the memory and the locks of a write-ahead log. Windows says "remote" of any such drive.
_SHARED = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "ceph", "glusterfs", "lustre", "davfs", "webdav"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "9p", "drvfs", "vboxsf", "vmhgfs-fuse", "prl_fs", "virtiofs", "remote"),
)


def permissions(patient: Patient) -> Iterator[Finding]:
    modes = _wrong_modes(patient.home)
    if barred := [path for path in _own(patient.home) if path not in modes and not os.access(path, os.R_OK | os.W_OK)]:
        fix = f"Make yourself the owner of {patient.home} and all in it, on a disk that can be written."
        yield Finding("error", f"You cannot write to {barred[0]}.", fix)
    elif modes:
        path, mode = next(iter(modes.items()))
        more = f", and {len(modes) - 1:,} more are open to others or closed to you" * (len(modes) > 1)
        yield Finding("warning", f"{path} has mode {mode:04o}, not {_right_mode(path):04o}{more}.", REPAIR)
    else:
        yield Finding("ok", "Only you can read Eunoe's files.")


def make_private(patient: Patient, progress: Progress) -> str:
    changed = set[str]()
    while paths := _wrong_modes(patient.home).keys() - changed:  # a folder that is opened may show more
        for path in paths:
            os.chmod(path, _right_mode(path))
        changed |= paths
    return f"Set the mode of {display.count(len(changed), 'file')}."


def _own(home: str) -> list[str]:
    """A folder that also holds the user's own files is theirs to share."""
    paths = [*removal.own_files(home), *removal.own_folders(home)]
    own = {path for path in paths if os.path.exists(path)}
    return sorted(path for path in own if not os.path.isdir(path) or path.endswith(".eunoe") or _holds_only(path, own))


def _holds_only(folder: str, own: set[str]) -> bool:
    return not os.access(folder, os.R_OK) or all(entry.path in own for entry in os.scandir(folder))


def _wrong_modes(home: str) -> dict[str, int]:
    found = {}
    if sys.platform != "win32":  # where a user's profile is private already
        for path in _own(home):
            with suppress(FileNotFoundError):
                status = os.stat(path)
                if status.st_uid == os.getuid() and stat.S_IMODE(status.st_mode) & 0o777 != _right_mode(path):
                    found[path] = stat.S_IMODE(status.st_mode)
    return found


def _right_mode(path: str) -> int:
    return 0o700 if os.path.isdir(path) else 0o600


def disk(patient: Patient) -> Iterator[Finding]:
    import psutil

    folder = os.path.realpath(patient.home)
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    inside = os.path.join(folder, "")
    around = [each for each in psutil.disk_partitions(all=True) if inside.startswith(os.path.join(each.mountpoint, ""))]
    mount = max(reversed(around), key=lambda each: len(each.mountpoint), default=None)
    kinds = (
        [mount.fstype.removeprefix("fuse."), *mount.opts.split(",")]
        if mount
        else ["remote"] * folder.startswith("\\\\")
    )
    free = shutil.disk_usage(folder).free
    if kind := next((kind for kind in kinds if kind in _SHARED), None):
        detail = f"{patient.home} is on a network or shared mount ({kind}), where the store can be damaged."
        yield Finding("warning", detail, "Move it to a local disk, set EUNOE_HOME to that, and run `eunoe setup`.")
    elif free < _LEAST_ROOM:
        yield Finding("warning", f"The disk has only {free >> 20} MB free.", "Free some space, or saves will fail.")
    else:
        yield Finding("ok", f"Local, with {free / 1e9:,.1f} GB free.")


def valid_settings(patient: Patient) -> Iterator[Finding]:
    problems = settings.examine(patient.home)[1]
    yield from (Finding("warning", each, "Correct or remove it; `eunoe config` shows what holds.") for each in problems)
    if not problems:
        yield Finding("ok", "Every setting is valid.")


def switched_on(patient: Patient) -> Iterator[Finding]:
    if reason := switch.off_by(patient.home, patient.folder):
        fix = "Run `eunoe on` in that folder." if os.path.isabs(reason) else "Unset that variable."
        yield Finding("warning", f"Eunoe is off here ({reason}).", fix)
    else:
        yield Finding("ok", "Eunoe is on in this folder.")
