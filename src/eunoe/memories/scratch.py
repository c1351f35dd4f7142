"""Folders that never become a project unless the user names one: the home folder, /tmp and their like."""

import os

from eunoe.errors import Invalid
from eunoe.memories import places
from eunoe.system import git

SCOPE = "personal"  # of what the user saves there without naming a project: found everywhere, and never shared
NOTE = "This folder is not a project, so it is kept as personal, which every project sees."

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP")
_SCRATCH_IN_HOME = ("desktop", "documents", "downloads", "scratch", "temp", "tmp")


class NoProject(Invalid):
    """Something belongs in a project, and nothing tells which."""


def is_scratch(folder: str) -> bool:
    """Return whether a folder is no place for a project: `~`, the top of a disk, or one like /tmp or ~/Desktop."""
    folder, user_home = _comparable(folder), _comparable(os.path.expanduser("~"))
    parent, name = os.path.split(folder)
    if folder in (user_home, parent):
        return True
    if parent == user_home and name.lower() in _SCRATCH_IN_HOME:
        return not git.find(folder) and not places.has_manifest(folder)
    # A container or a CI job may point these variables at its checkout, or put its home inside that.
    by_variable = [*git.ancestors(user_home)[-2:], *filter(None, map(os.environ.get, _TEMPORARY_VARIABLES))]
    system = list(_TEMPORARY)
    if windows := os.environ.get("SYSTEMROOT"):  # where a program that is started from the menu finds itself
        system += [windows, os.path.join(windows, "System32")]
    if folder in map(_comparable, system):
        return True
    return folder in map(_comparable, by_variable) and not git.checkout_at(folder)


def _comparable(folder: str) -> str:
    return os.path.normcase(os.path.realpath(folder))
