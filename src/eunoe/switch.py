"""`eunoe off`: folders and sessions in which nothing is captured or injected.

The list is a plain file of its own, so that it holds whatever state the store or the settings are in.
"""

import os

from eunoe import git, settings, witness
from eunoe import home as files


def off_by(home: str, folder: str) -> str | None:
    """What has switched Eunoe off in this folder, if anything: a variable, or a folder at or above it."""
    if (value := os.environ.get("EUNOE_OFF")) and settings.switch(value) is not False:
        return "EUNOE_OFF"
    if not (listed := _listed(home)):
        return None
    folder = os.path.realpath(folder)
    covered = git.ancestors(folder)
    if checkout := git.find(folder):  # a worktree follows its main checkout, wherever it lies
        covered += git.ancestors(os.path.normpath(os.path.join(checkout.main, os.path.relpath(folder, checkout.root))))
    return next((each for each in covered for entry in listed.items() if _is(each, *entry)), None)


def turn(home: str, folder: str, *, on: bool) -> None:
    folder = os.path.realpath(folder)
    listed = {path: seen for path, seen in _listed(home).items() if not _is(folder, path, seen)}
    listed |= {} if on else {folder: witness.take(folder)}
    files.write(os.path.join(home, "off"), "".join(f"{path}\t{seen}\n" for path, seen in listed.items()), durable=True)


def _listed(home: str) -> dict[str, str]:
    """Each path, with what tells that folder if it moves."""
    lines = (line.partition("\t") for line in files.read(os.path.join(home, "off")).split("\n") if line.strip())
    return {path: seen or "[]" for path, _, seen in lines}


def _is(folder: str, path: str, seen: str) -> bool:
    return os.path.normcase(folder) == os.path.normcase(path) or witness.holds(folder, seen)
