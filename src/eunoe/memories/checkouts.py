"""The checkouts of a project on this machine: the origin that each was last seen with, and the one it has now."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from eunoe.memories import remote_urls
from eunoe.memories.places import Place
from eunoe.store.database import Database, digest
from eunoe.system import dir_identity, git

_FOREVER = float("inf")
# Starts an alias that records a change of remote. No real name has a slash, and sync carries it.
_CHANGE = "name:changed/"


class RecordedCheckout(NamedTuple):
    """A checkout with its recorded and present origin, each a normalised remote, a local folder, or empty."""

    path: str
    recorded_origin: str
    origin: str
    exists: bool
    is_unchecked: bool  # it was recorded by store version 1, whose stamps end in a boolean, and was never compared

    @property
    def has_changed(self) -> bool:
        return self.exists and (self.is_unchecked or self.origin != self.recorded_origin)


def for_project(db: Database, project_id: int) -> list[RecordedCheckout]:
    """Return a project's checkouts with their origins from disk, except those assigned by `projects use`."""
    sql = "SELECT path, stamp, witness FROM folders WHERE project_id = ? AND stamp != '' AND NOT chosen ORDER BY path"
    found = []
    for path, stamp, identity in db.run(sql, project_id):
        recorded, origin = stamp.rpartition(" ")[0], git.origin_at(path)
        is_same_remote = bool(origin) and origin == recorded
        if origin is None or not (is_same_remote or dir_identity.matches(path, identity)):
            found.append(RecordedCheckout(path, recorded, recorded, False, False))
        else:
            found.append(RecordedCheckout(path, recorded, origin, True, stamp.endswith((" True", " False"))))
    return found


def have_changed(db: Database, project_id: int) -> bool:
    """Return whether any checkout of a project has a new git origin, or sync has shown that it no longer belongs."""
    present = [each for each in for_project(db, project_id) if each.exists]
    origins = {each.origin for each in present}
    return any(each.has_changed or is_displaced(db, project_id, each.origin, origins) for each in present)


def is_displaced(db: Database, project_id: int, remote: str, local_origins: Collection[str]) -> bool:
    """Return whether a checkout with this git remote no longer belongs to the project, as sync may have shown."""
    owners = db.column("SELECT project_id FROM aliases WHERE alias = ?", f"remote:{remote}")
    if project_id not in owners:  # a related project may have taken the remote
        return bool(owners) and not set(owners).isdisjoint(related_projects(db, project_id))
    sql = "SELECT substr(alias, length(?2) + 1) FROM aliases WHERE project_id = ?1 AND alias GLOB ?2 || '*'"
    elsewhere = [each for each in db.column(sql, project_id, "remote:") if each not in local_origins]
    if not elsewhere:
        return False
    # Another device may have changed the same former remote to a different one.
    changes = {tuple(each.split("/")) for each in db.column(sql, project_id, _CHANGE)}
    starts = {change[0] for change in changes if change[-1] == _short(remote)}
    alternatives = [other for other in elsewhere if any((start, _short(other)) in changes for start in starts)]
    return any(not is_among(other, local_origins) for other in alternatives)


def change_alias(root_commit: str, former: str, remote: str) -> str:
    """Return the project alias that records a checkout's change of remote, for other devices to compare."""
    start = remote_urls.canonical(former) if is_remote(former) else ""
    return f"{_CHANGE}{_short(root_commit + start)}/{_short(remote)}"


def change_aliases_to(aliases: list[str], remote: str) -> list[str]:
    """Return those of a project's aliases that record a change to this remote."""
    return [alias for alias in aliases if alias.startswith(_CHANGE) and alias.endswith(_short(remote))]


def _short(text: str) -> str:
    return digest(text)[:12]


def related_projects(db: Database, project_id: int) -> list[int]:
    """Return the ids of other projects that have one of this one's first commits, oldest first."""
    sql = """SELECT DISTINCT theirs.project_id FROM aliases ours JOIN aliases theirs USING (alias)
             WHERE ours.project_id = ?1 AND alias GLOB 'root:*' AND theirs.project_id != ?1 ORDER BY 1"""
    return db.column(sql, project_id)


def is_remote(origin: str) -> bool:
    """Return whether an origin is a remote's address, rather than a local folder or nothing."""
    return bool(origin) and not os.path.isabs(origin)


def resolve_origin(origin: str, origins: dict[str, str]) -> str:
    """Follow an origin that is another local checkout to that one's own origin. `origins` maps paths to origins."""
    for _ in origins:  # no further, since two checkouts can name each other
        if not os.path.isabs(origin) or (path := os.path.realpath(origin)) not in origins:
            break
        origin = origins[path]
    return origin


def same_repository(first: str, second: str) -> bool:
    """Return whether two checkouts with these origins and the same first commit are one repository."""
    if is_remote(first) and is_remote(second):
        return remote_urls.same_repository(first, second)
    if os.path.isabs(first) and os.path.isabs(second):
        return os.path.realpath(first) == os.path.realpath(second)
    return first == second


def is_among(origin: str, others: Iterable[str]) -> bool:
    """Return whether an origin is the same repository as any of the others."""
    return any(same_repository(origin, other) for other in others)


def record_worktree(db: Database, place: Place) -> None:
    """Remember which checkout a linked worktree belongs to, since nothing on disk tells once it is removed."""
    sql = "SELECT folder FROM other_paths WHERE path = ? AND until = ?"
    if place.root != place.main and db.value(sql, place.root, _FOREVER) != place.main:
        with db.write(durable=False):
            sql = "INSERT OR REPLACE INTO other_paths SELECT ?, ?, path FROM folders WHERE path = ?"
            db.run(sql, place.root, _FOREVER, place.main)


def record_move(db: Database, old: str, new: str, at: float) -> None:
    """Update the recorded paths of a project folder that was moved, and of those below it, noting the old ones."""
    below = "path = ?1 OR instr(path, ?2) = 1"
    for path in db.column(f"SELECT path FROM folders WHERE {below}", old, os.path.join(old, "")):
        db.run("UPDATE OR REPLACE folders SET path = ? WHERE path = ?", new + path[len(old) :], path)
        db.run("INSERT OR REPLACE INTO other_paths VALUES (?, ?, ?)", path, at, new + path[len(old) :])
