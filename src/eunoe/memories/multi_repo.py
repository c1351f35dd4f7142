"""Which repository a session works in, when it was started above several or with several open."""

import os
from collections.abc import Sequence
from itertools import islice

from eunoe.memories import places, scratch
from eunoe.memories.projects import Project
from eunoe.store.database import Database
from eunoe.system import git

_DEPTH = 2  # as in clients/acme/api
_MAX_ENTRIES = 2000  # that are looked at, so that a huge folder does not hold up a hook
_DEPENDENCIES = ("node_modules", "site-packages", "vendor", "third_party")


def repositories_below(folder: str) -> list[str]:
    """Return the paths of git repositories up to two levels below a folder, outside hidden and dependency folders."""
    found, level, room = list[str](), [folder], _MAX_ENTRIES
    for _ in range(_DEPTH):
        children = []
        for parent in level:
            entries = _entries(parent, room)
            room -= len(entries)
            children += [each.path for each in entries if each.is_dir() and not _is_third_party(each.name)]
        found += [child for child in children if os.path.exists(os.path.join(child, ".git"))]
        level = [child for child in children if child not in found]
    return sorted(found)


def recorded_below(db: Database, folder: str) -> dict[str, Project]:
    """Return the projects that are recorded below a folder, by their paths, the most recently used first."""
    sql = """SELECT path, p.id, uid, name FROM folders JOIN projects p ON p.id = project_id WHERE instr(path, ?) = 1
             ORDER BY (SELECT max(active_at) FROM sessions WHERE project_id = p.id) DESC, path"""
    return {path: Project(*project) for path, *project in db.run(sql, os.path.join(folder, ""))}


def is_above_repositories(folder: str) -> bool:
    """Return whether a folder is outside git and has a repository below it, or two if it has a package manifest."""
    place = places.locate(folder)
    if place.checkout:
        return False
    return len(repositories_below(place.folder)) >= (2 if places.has_manifest(place.root) else 1)


def root_of_file(path: str) -> str | None:
    """Return the top folder of the repository that a file lies in, or else of the package, if there is one."""
    place = places.locate(os.path.dirname(path))
    is_project = place.checkout or places.has_manifest(place.root)
    return place.root if is_project and not scratch.is_scratch(place.root) else None


def should_follow(opened: Sequence[str], repository: str) -> bool:
    """Return whether a session with the folders `opened` moves to a repository's project on touching a file there."""
    if opened[1:] and any(is_inside(folder, repository) for folder in opened):
        return True
    for folder in opened:
        if _is_above(folder, repository):  # one started in a project stays: two clients' memories must not mix
            return bool(git.find(repository)) and not _passes_third_party(folder, repository)
    return False


def is_other_work(opened: Sequence[str], path: str) -> bool:
    """Return whether a file lies in a plain folder, outside any repository, below one that the session has open."""
    place = places.locate(os.path.dirname(path))
    if place.checkout or scratch.is_scratch(place.folder) or place.folder in map(os.path.realpath, opened):
        return False
    above = (folder for folder in opened if is_inside(place.folder, folder))
    return any(not _passes_third_party(folder, place.folder) for folder in above)


def is_inside(path: str, folder: str) -> bool:
    """Return whether a path is the given folder or lies below it."""
    return os.path.normcase(os.path.realpath(folder)) in git.ancestors(os.path.normcase(os.path.realpath(path)))


def _is_above(folder: str, repository: str) -> bool:
    """Return whether a folder is no project and holds a repository. A scratch folder counts for any under `~`."""
    if scratch.is_scratch(folder):
        return is_inside(repository, folder) or is_inside(repository, os.path.expanduser("~"))
    if not is_inside(repository, folder) or git.find(folder):
        return False
    return not places.has_manifest(places.locate(folder).root) or is_above_repositories(folder)


def _passes_third_party(folder: str, path: str) -> bool:
    """Return whether the way from a folder to a path goes through a hidden folder or one of dependencies."""
    shared = git.ancestors(os.path.realpath(folder))
    return any(_is_third_party(os.path.basename(each)) for each in git.ancestors(path) if each not in shared)


def _is_third_party(name: str) -> bool:
    """Return whether a folder is hidden or holds dependencies, where tools keep clones of other people's code."""
    return name.startswith(".") or name in _DEPENDENCIES


def _entries(folder: str, limit: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, limit))
    except OSError:
        return []
