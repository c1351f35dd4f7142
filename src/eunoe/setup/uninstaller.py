"""Uninstalling: removing Eunoe from every host, and then its own files, each by its exact name."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from eunoe.embeddings import catalog, worker_client
from eunoe.errors import EunoeError
from eunoe.llm import chatgpt_account
from eunoe.memories import permissions
from eunoe.setup import assistant_service, config_backups, connections, file_writes, owned_paths, update
from eunoe.system import disk, home_files
from eunoe.text import display

_PATH_LINE = re.compile(rb"(?m)^[^\r\n]*# added by eunoe[ \t]*(?:\r?\n|\Z)")


class InstalledItem(NamedTuple):
    """One thing that uninstalling removes."""

    kind: Literal["service", "models", "memories", "PATH line", "link", "program"]
    path: str


def uninstall(*, memories: bool, dry_run: bool) -> tuple[list[connections.HostOutcome], list[InstalledItem], list[str]]:
    """Uninstall Eunoe, and its data if `memories`. Returns each host's outcome, the items removed, and notes."""
    if memories and not dry_run:
        permissions.require_user(None, permissions.ERASE)
    outcomes = connections.disconnect_all(connections.with_entries(), dry_run=dry_run)
    if not dry_run and any(outcome.error for outcome in outcomes):
        return outcomes, [], []  # the program must stay, to finish the job later
    home, services = disk.locate_home(), []
    with suppress(EunoeError):  # on a system without services, none was installed
        services = [unit for unit in [assistant_service.describe(home)] if unit.path.exists()]
    notes = [f"If the assistant is running, stop it with `{' && '.join(unit.stop)}`." for unit in services]
    if chatgpt_account.load(home).tokens:
        how = "Run `eunoe login openai --out` first" if dry_run else "Disconnect Eunoe in ChatGPT's settings"
        notes.append(f"Uninstalling does not sign out of ChatGPT. {how}.")
    items = _items(memories=memories)
    if not dry_run:
        worker_client.stop(home)
        for unit in services:
            assistant_service.uninstall(unit)
        for item in items:
            _remove(item)
    if not (dry_run and memories):
        notes += _leftover_notes(memories=memories)
    return outcomes, [*(InstalledItem("service", str(unit.path)) for unit in services), *items], notes


def _items(*, memories: bool) -> list[InstalledItem]:
    """List the paths that uninstalling removes: models, the home if `memories`, PATH lines, links, then the program."""
    found = [InstalledItem("models", catalog.root())]
    if memories:
        found.append(InstalledItem("memories", os.path.realpath(disk.locate_home())))
    if record := _installer_record():
        profiles = [path for path in record.get("path_files", []) if "# added by eunoe" in disk.read(path)]
        found += [InstalledItem("PATH line", path) for path in profiles]
        found += [InstalledItem("link", path) for path in record.get("links", []) if _is_own_link(path)]
        found.append(InstalledItem("program", sys.prefix))
    return [item for item in found if os.path.lexists(item.path)]


def _leftover_notes(*, memories: bool) -> list[str]:
    """Return notes on what uninstalling leaves, and how the user can remove it."""
    notes, home = [], disk.locate_home()
    if os.path.isdir(home) and os.listdir(home):
        why = "Files that may be yours stay" if memories else "Your memories stay"
        notes.append(f"{why} in {display.short_path(home)}.")
    if os.path.isdir(copies := config_backups.folder()):
        notes.append(f"Copies of host files that have changed since set-up stay in {display.short_path(copies)}.")
    if os.path.exists(sys.prefix) and not _installer_record():
        command = f"{update.package_manager() or 'pip'} uninstall eunoe"
        notes.append(f"The program belongs to the package manager that installed it. Remove it with `{command}`.")
    return notes


def _remove(item: InstalledItem) -> None:
    if item.kind == "memories":
        for guest_home in Path(item.path).glob(home_files.GUEST_HOMES):
            worker_client.stop(str(guest_home))  # each has a worker of its own, which would write there again
    if item.kind == "PATH line":
        kept = _PATH_LINE.sub(b"", Path(item.path).read_bytes())
        if not kept and _installer_record()["path_files"][item.path]:  # the installer made the file
            os.remove(os.path.realpath(item.path))
        else:
            file_writes.overwrite(item.path, kept)
    elif item.kind in ("link", "program") and sys.platform == "win32":
        _delete_after_exit(item.path)
    elif item.kind == "memories" and os.path.basename(item.path) != ".eunoe":
        own = owned_paths.find(item.path)
        for path in [*own.trees, *own.files]:
            _delete(path)
        for folder in own.folders:
            _delete_if_empty(folder)
    else:
        _delete(item.path)
        if os.path.basename(parent := os.path.dirname(item.path)) == "eunoe":
            _delete_if_empty(parent)


def _installer_record() -> dict[str, Any]:
    return dict(json.loads(disk.read(os.path.join(sys.prefix, update.INSTALLER_RECORD)) or "{}"))


def _is_own_link(link: str) -> bool:
    """Return whether a link still leads to this installation. On Windows it is a copy, and is assumed to."""
    return sys.platform == "win32" or os.path.realpath(link).startswith(os.path.realpath(sys.prefix) + os.sep)


def _delete(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        disk.remove_folder(path)
    else:
        disk.remove(path)


def _delete_if_empty(folder: str) -> None:
    if os.path.isdir(folder) and not os.listdir(folder):
        os.rmdir(folder)


def _delete_after_exit(path: str) -> None:
    """Delete a path once this process has exited, since Windows keeps a running program's files."""
    script = (
        "import os, shutil, sys, time; sys.stdin.read(); time.sleep(2); path = sys.argv[1]; "
        "shutil.rmtree(path, True) if os.path.isdir(path) else os.remove(path)"
    )
    reader, _writer = os.pipe()  # the child reads until this process's end closes the pipe
    python = os.path.join(sys.base_prefix, "python.exe")
    command = [python, "-I", "-c", script, path]
    subprocess.Popen(command, stdin=reader, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
