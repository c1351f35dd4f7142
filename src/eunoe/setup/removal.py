"""What Eunoe has on this machine outside the hosts, and taking it away. Everything goes by its exact name."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from eunoe import home
from eunoe.actions import forget
from eunoe.anchors import ledger
from eunoe.briefing import notices
from eunoe.errors import EunoeError
from eunoe.history import archive, forgotten
from eunoe.hosts import calls
from eunoe.models import catalog, client, wire
from eunoe.setup import files, update
from eunoe.store import announcements, backups, copying, database, faults, schedule, spool, tombstones

_PATH_LINE = re.compile(rb"(?m)^[^\r\n]*# added by eunoe[ \t]*(?:\r?\n|\Z)")

# A home that the user chose may hold other things too.
_IN_HOME = (
    *(name + side for name in (database.STORE, archive.FILE) for side in backups.SIDES),
    *(database.NUMBERS, tombstones.FILE, tombstones.LINES, forgotten.FILE, forget.PREVIEWS),
    *(announcements.FILE, faults.FILE, notices.FILE, backups.LOCK, schedule.DUE, schedule.FAILURE),
    *(ledger.LOCK, "hosts.json", "off", "settings.cache", "settings.toml"),
    *(wire.ADDRESS, wire.LOCK, client.ATTEMPT, "worker.sock"),
)
_CODE = "code"
_CODE_INDEX = re.compile(r"[0-9a-f]{16}\.db(-wal|-shm|-journal|\.lock)?")


class Item(NamedTuple):
    kind: Literal["models", "memories", "PATH line", "link", "program"]
    path: str


def items(*, memories: bool) -> list[Item]:
    """In the order to remove them: the program last, so that a failure leaves it there to try again."""
    found = [Item("models", catalog.root()), *([Item("memories", os.path.realpath(home.locate()))] if memories else [])]
    if record := _installer_record():
        found += [Item("PATH line", path) for path in record.get("path_files", []) if _has_path_line(path)]
        found += [Item("link", path) for path in record.get("links", []) if _leads_here(path)]
        found.append(Item("program", sys.prefix))
    return [item for item in found if os.path.lexists(item.path)]


def staying(*, memories: bool) -> list[str]:
    """What is left, and how the user can remove it."""
    notes = []
    if os.path.isdir(home.locate()) and os.listdir(home.locate()):
        why = "Files that Eunoe did not make stay" if memories else "Your memories stay"
        notes.append(f"{why} in {files.short(home.locate())}.")
    if os.path.isdir(files.backups()):
        notes.append(f"Copies of host files that have changed since set-up stay in {files.short(files.backups())}.")
    if os.path.exists(sys.prefix) and not _installer_record():
        command = f"{update.manager() or 'pip'} uninstall eunoe"
        notes.append(f"The program belongs to the package manager that installed it. Remove it with `{command}`.")
    return notes


def remove(item: Item) -> None:
    if item.kind == "PATH line":
        kept = _PATH_LINE.sub(b"", Path(item.path).read_bytes())
        if not kept and _installer_record()["path_files"][item.path]:  # the installer made the file
            os.remove(os.path.realpath(item.path))
        else:
            files.overwrite(item.path, kept)
    elif item.kind in ("link", "program") and sys.platform == "win32":
        _delete_after_exit(item.path)
    elif item.kind == "memories" and os.path.basename(item.path) != ".eunoe":
        for path in own_files(item.path):
            home.remove(path)
        for folder in own_folders(item.path):
            _delete_if_empty(folder)
    else:
        _delete(item.path)
        if os.path.basename(parent := os.path.dirname(item.path)) == "eunoe":
            _delete_if_empty(parent)


def own_files(store: str) -> list[str]:
    """The files in a home that Eunoe made."""
    foreign = () if os.path.basename(store) == ".eunoe" or _has_own_history(store) else archive.FILE
    named = [*(os.path.join(store, name) for name in _IN_HOME if not name.startswith(foreign)), *calls.paths()]
    with suppress(PermissionError):
        code = os.path.join(store, _CODE)
        indexes = filter(_CODE_INDEX.fullmatch, os.listdir(code) if os.path.isdir(code) else ())
        named += [*(os.path.join(code, name) for name in indexes), *spool.waiting(store), *backups.paths(store)]
    return [path for path in named if os.path.lexists(path) and not os.path.isdir(path)]


def own_folders(store: str) -> list[str]:
    """The home itself comes last."""
    return [*(os.path.join(store, name) for name in ("calls", "spool", _CODE, backups.FOLDER, backups.DAMAGED)), store]


def _has_own_history(store: str) -> bool:
    """Other programs use that name too."""
    with suppress(EunoeError), copying.opened(store, archive.FILE) as db:
        return {"turns", "bookmarks"} <= set(db.column("SELECT name FROM sqlite_schema"))
    return False


def _installer_record() -> dict[str, Any]:
    return dict(json.loads(home.read(os.path.join(sys.prefix, "eunoe-install.json")) or "{}"))


def _has_path_line(path: str) -> bool:
    return "# added by eunoe" in home.read(path)


def _leads_here(link: str) -> bool:
    """Another installation may have taken the name since. On Windows the link is a copy."""
    return sys.platform == "win32" or os.path.realpath(link).startswith(os.path.realpath(sys.prefix) + os.sep)


def _delete(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        home.remove(path)


def _delete_if_empty(folder: str) -> None:
    if os.path.isdir(folder) and not os.listdir(folder):
        os.rmdir(folder)


def _delete_after_exit(path: str) -> None:
    """Windows keeps a running program's files. The Python outside the environment waits until our pipe closes."""
    script = (
        "import os, shutil, sys, time; sys.stdin.read(); time.sleep(2); path = sys.argv[1]; "
        "shutil.rmtree(path, True) if os.path.isdir(path) else os.remove(path)"
    )
    reader, _writer = os.pipe()
    python = os.path.join(sys.base_prefix, "python.exe")
    subprocess.Popen(
        [python, "-I", "-c", script, path], stdin=reader, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
