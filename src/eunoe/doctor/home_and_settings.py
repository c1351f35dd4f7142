"""Checks of the home's permissions, its disk and the settings."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from eunoe import settings
from eunoe.doctor.findings import REPAIR, CheckContext, Finding
from eunoe.embeddings import worker_client
from eunoe.errors import Busy, EunoeError
from eunoe.settings import opt_out
from eunoe.setup import owned_paths
from eunoe.store import backups, migrate, mounts
from eunoe.store.database import Database
from eunoe.system import git
from eunoe.system.progress import Progress
from eunoe.text import display

_MIN_FREE = 100 << 20  # bytes


def check_permissions(context: CheckContext) -> Iterator[Finding]:
    modes = _wrong_modes(context.home)
    others = [path for path in _owned_paths(context.home) if path not in modes]
    if unwritable := [path for path in others if not os.access(path, os.R_OK | os.W_OK)]:
        fix = f"Make yourself the owner of {context.home} and all in it, on a disk that can be written."
        yield Finding("error", f"You cannot write to {unwritable[0]}.", fix)
    elif modes:
        path, mode = next(iter(modes.items()))
        more = f", and {len(modes) - 1:,} more are open to others or closed to you" if len(modes) > 1 else ""
        yield Finding("warning", f"{path} has mode {mode:04o}, not {_private_mode(path):04o}{more}.", REPAIR)
    else:
        yield Finding("ok", "Only you can read Eunoe's files.")


def make_private(context: CheckContext, progress: Progress) -> str:
    changed = set[str]()
    while paths := _wrong_modes(context.home).keys() - changed:  # a folder that becomes readable may reveal more
        for path in paths:
            os.chmod(path, _private_mode(path))
        changed |= paths
    return f"Set the mode of {display.count(len(changed), 'file')}."


def _owned_paths(home: str) -> list[str]:
    """Return Eunoe's own files and folders in the home, without the folders that also hold the user's files."""
    files, trees, folders = owned_paths.find(home)
    own = {path for path in [*files, *trees, *folders] if os.path.exists(path)}
    readable = (path for path in folders if os.access(path, os.R_OK) and not path.endswith(".eunoe"))
    return sorted(own - {path for path in readable if any(entry.path not in own for entry in os.scandir(path))})


def _wrong_modes(home: str) -> dict[str, int]:
    found: dict[str, int] = {}
    if sys.platform != "win32":  # on Windows a user's profile is private already
        for path in _owned_paths(home):
            with suppress(FileNotFoundError):
                status = os.stat(path)
                if status.st_uid == os.getuid() and stat.S_IMODE(status.st_mode) & 0o777 != _private_mode(path):
                    found[path] = stat.S_IMODE(status.st_mode)
    return found


def _private_mode(path: str) -> int:
    return 0o700 if os.path.isdir(path) else 0o600


def check_disk(context: CheckContext) -> Iterator[Finding]:
    home, kind = context.home, mounts.shared_mount_type(context.home)
    free = shutil.disk_usage(next(filter(os.path.exists, git.ancestors(home)), home)).free
    if mismatched := _with_wrong_journal(home):
        shared = f"on a network or shared mount ({kind}), where a write-ahead log can damage it"
        local = "on a local disk, but keeps the slower journal of a network one"
        yield Finding("error" if kind else "warning", f"{mismatched[0]} is {shared if kind else local}.", REPAIR)
    elif kind:
        detail = f"{home} is on a network or shared mount ({kind}), which is slower, and only as safe as its locks."
        yield Finding("warning", detail, "Move it to a local disk, set EUNOE_HOME to that, and run `eunoe setup`.")
    if free < _MIN_FREE:
        yield Finding("warning", f"The disk has only {free >> 20} MB free.", "Free some space, or saves will fail.")
    elif not (kind or mismatched):
        yield Finding("ok", f"Local, with {free / 1e9:,.1f} GB free.")


def set_journal_modes(context: CheckContext, progress: Progress) -> str:
    context.close()
    worker_client.stop(context.home)
    for path in _with_wrong_journal(context.home):
        with closing(Database(context.home, 2, file=path, migrations=None)) as db:
            try:
                migrate.set_journal_mode(db)
            except Busy as error:
                raise Busy(f"Another program has {path} open. Close your agents, and run this again.") from error
    return f"Changed to {'a rollback journal' if mounts.shared_mount_type(context.home) else 'a write-ahead log'}."


def _with_wrong_journal(home: str) -> list[str]:
    """Return the readable databases whose journal mode does not suit the disk, as after the home was moved."""
    found, wants_wal = [], mounts.journal_mode(home) == "wal"
    databases = {path for path in owned_paths.find(home).files if path.endswith(".db")}
    for path in sorted(databases.difference(backups.paths(home))):
        with suppress(EunoeError), closing(Database(home, 1, file=os.path.relpath(path, home), migrations=None)) as db:
            if db.uses_wal() != wants_wal:
                found.append(db.path)
    return found


def check_settings(context: CheckContext) -> Iterator[Finding]:
    problems = settings.load_with_problems(context.home)[1]
    yield from (Finding("warning", each, "Correct or remove it; `eunoe config` shows what holds.") for each in problems)
    if not problems:
        yield Finding("ok", "Every setting is valid.")


def check_opt_out(context: CheckContext) -> Iterator[Finding]:
    if problem := opt_out.why_unreadable(context.home):
        yield Finding("warning", problem, "It holds one folder's path a line.")
    elif reason := opt_out.off_reason(context.home, context.folder):
        fix = "Run `eunoe on` in that folder." if os.path.isabs(reason) else "Unset that variable."
        yield Finding("warning", f"Eunoe is off here ({reason}).", fix)
    else:
        yield Finding("ok", "Eunoe is on in this folder.")
