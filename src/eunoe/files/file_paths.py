"""Paths of memory files: which are valid, which project or agent each belongs to, and finding them on disk."""

import os
import unicodedata
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.text import display
from eunoe.text.redact import redact

FOLDER, LOCK = "files", "files.lock"
MADE_BY_US = ".git/eunoe-made"  # the folder had nothing in it before, so uninstalling may take all of it
SYSTEM, PROJECTS, AGENTS = "system", "projects", "agents"
MAX_LENGTH, MAX_DEPTH = 200, 8  # characters and parts of a path
_FORBIDDEN = frozenset('<>:"|?*\\')  # by Windows, where the repository may be synced to
_DEVICES = frozenset(["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))])


class Area(NamedTuple):
    """The root, or the folder of one project or agent."""

    kind: str = ""
    name: str = ""


ROOT = Area()


def folder(home: str) -> str:
    return os.path.join(home, FOLDER)


def on_disk(home: str, path: str) -> str:
    return os.path.join(folder(home), *path.split("/"))


def fold(path: str) -> str:
    """Fold a path's case and Unicode form, so that two which macOS or Windows would take for one are equal."""
    return unicodedata.normalize("NFC", path).casefold()


def label(path: str) -> str:
    """Return a path redacted and made safe to show."""
    return display.inline(redact(path.encode(errors="replace").decode()), MAX_LENGTH)


def area(path: str) -> Area:
    """Return which part of the memory files a path is in: the root, or one project's or agent's folder."""
    kind, *rest = fold(path).split("/")
    return Area(kind, rest[0] if rest[1:] else "") if kind in (PROJECTS, AGENTS) and rest else ROOT


def is_pinned(path: str) -> bool:
    """Return whether a memory file is in a `system/` folder, and so is given whole in every briefing."""
    inside = fold(path).split("/")[0 if area(path) == ROOT else 2 :]
    return len(inside) > 1 and inside[0] == SYSTEM


def select(known: Collection[str], typed: str) -> list[str]:
    """Return the known paths that match what was typed: one file, or else all the files in that folder."""
    name = fold(typed.strip().replace("\\", "/").removeprefix("./"))
    found = [path for path in known if fold(path) in (name, f"{name}.md")]
    return found or [path for path in known if fold(path).startswith(f"{name.removesuffix('/')}/")]


def invalid_reason(path: str) -> str:
    """Return why no memory file can have this path, or ""."""
    parts = path.split("/")
    if len(path) > MAX_LENGTH or len(parts) > MAX_DEPTH:
        return f"a path has at most {MAX_LENGTH} characters and {MAX_DEPTH} parts"
    if any(not part or part.startswith(".") for part in parts):
        return "a path is relative, and no part of it starts with a dot"
    if not path.isprintable() or not _FORBIDDEN.isdisjoint(path) or any(map(_is_odd_on_windows, parts)):
        return "not every system allows that name"
    if not path.lower().endswith(".md"):
        return "a memory file's name ends in .md"
    return "its name looks like a secret" if redact(path) != path else ""


def validate(typed: str) -> str:
    """Return a typed path as it is stored, or raise `Invalid`. `.md` may be left off."""
    path = typed.strip().replace("\\", "/").removeprefix("./")
    if "." not in path.rpartition("/")[2]:
        path += ".md"
    if why := invalid_reason(path):
        raise Invalid(f"{label(typed)!r} cannot be a memory file: {why}. An example is system/style.md.")
    return path


def walk(home: str, wanted: Callable[[Area], bool] = lambda _: True, under: str = "") -> Iterator[str]:
    """Yield the paths of the memory files on disk, in order. Links are listed, not followed; dotfiles are skipped."""
    try:
        entries = sorted(os.scandir(on_disk(home, under)), key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    except PermissionError:
        yield under.removesuffix("/")  # so that it is named, and its files are not taken for deleted
        return
    for entry in entries:
        path = under + entry.name
        if entry.name.startswith("."):
            continue
        if not entry.is_dir(follow_symlinks=False):
            if (path.lower().endswith(".md") or entry.is_symlink()) and wanted(area(path)):
                yield path
        elif not under or wanted(area(f"{path}/")):
            yield from walk(home, wanted, f"{path}/") if path.count("/") < MAX_DEPTH else [path]


def _is_odd_on_windows(part: str) -> bool:
    is_short_name = part.partition("~")[2][:1].isdecimal()  # GIT~1 is .git there
    return part != part.strip(" ").rstrip(".") or is_short_name or part.partition(".")[0].lower() in _DEVICES
