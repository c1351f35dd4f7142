"""Projects: which one a place belongs to, and what it is called.

A repository is known by its remote, else its root commit, else its path. The `folders` table remembers each answer, so
that a hook seldom has to work it out. `remote_changes` deals with a remote that has changed since.
"""

import itertools
import os
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from eunoe.errors import Invalid, NotFound
from eunoe.memories import checkouts, confidential, kinds, project_aliases, remote_urls
from eunoe.memories.places import Place, has_manifest
from eunoe.memories.project_aliases import of_kind
from eunoe.store import changes
from eunoe.store.database import Database, new_uid, placeholders
from eunoe.system import clock, dir_identity, git
from eunoe.text import intake


class Project(NamedTuple):
    """A project's local id, its uid for sync, and its name."""

    id: int
    uid: str
    name: str


def get(db: Database, id: int | None) -> Project | None:
    row = db.row("SELECT id, uid, name FROM projects WHERE id = ?", id)
    return Project(*row) if row else None


def by_uid(db: Database, uid: str | None) -> Project | None:
    """Return the project with this uid, or the one that it was merged into."""
    id = db.value("SELECT id FROM projects WHERE uid = ?", uid)
    return get(db, id or db.value("SELECT project_id FROM aliases WHERE alias = ?", f"uid:{uid}"))


def clean_name(name: str) -> str:
    """Normalise a project's name, or raise `Invalid` if nothing is left of it."""
    if not (cleaned := as_name(intake.accept(name, "project name", intake.MAX_NAME))):
        raise Invalid("A project's name needs a letter or a digit.")
    return cleaned


def by_name(db: Database, name: str) -> Project | None:
    """Return the project that has this name, or had it before."""
    return _by_clean_name(db, clean_name(name))


def _by_clean_name(db: Database, name: str) -> Project | None:
    id = db.value("SELECT id FROM projects WHERE name = ?", name)
    return get(db, id or db.value("SELECT project_id FROM aliases WHERE alias = ?", f"name:{name}"))


def require(db: Database, name: str) -> Project:
    if project := by_name(db, name):
        return project
    visible = confidential.visible_project_sql(db, "p")
    known = db.column(f"SELECT name FROM projects p WHERE {visible} ORDER BY id DESC LIMIT 21")
    listed = ", ".join(known[:20]) + (", … (see `eunoe projects list`)" if known[20:] else "")
    raise NotFound(f"There is no project {clean_name(name)!r}. The projects are: {listed or 'none yet'}.")


def default_names(place: Place) -> list[str]:
    """Return the names that a place's project would get: a short one, and one with its owner or parent folder."""
    remote = place.checkout.remote if place.checkout else ""
    return names_from_address(remote or place.main.removesuffix(".git").replace(os.sep, "/"))


def names_from_address(address: str) -> list[str]:
    """Return the short and the long project name for a remote or a path."""
    *_, owner, name = ["", *intake.redact_and_truncate(address).replace("/_git/", "/").split("/")]
    return [as_name(name) or "root", as_name(f"{owner}-{name}") or "root"]


def recorded(db: Database, place: Place) -> Project | None:
    """Return the project that the `folders` table records for a place, unless that record is out of date."""
    for path, project_id, stamp, identity, chosen in _records_around(db, place):
        if place.checkout and path == place.main:
            is_current = stamp == place.stamp and dir_identity.matches(path, identity)
        else:
            is_current = bool(chosen) or (not place.checkout and len(path) >= len(place.root))
        if is_current:
            return get(db, project_id)
    return None


def ancestor_ids(db: Database, place: Place) -> list[int]:
    """Return the ids of projects in the plain folders above a plain folder, whose memories it also sees."""
    if place.checkout or has_manifest(place.root):
        return []
    found = []
    for path, project_id, stamp, _, chosen in _records_around(db, place):
        is_plain_ancestor = path != place.folder and not stamp
        if is_plain_ancestor and db.value("SELECT 1 FROM memories WHERE reach = ? LIMIT 1", project_id):
            found.append(project_id)
        if chosen:
            break
    return found


def pre_git_ids(db: Database, place: Place) -> list[int]:
    """Return the ids of projects that folders above or below this one had, before `git init` joined them."""
    if not place.checkout or place.root != place.main:
        return []
    sql = """SELECT path, project_id FROM folders WHERE instr(path, ?) = 1 AND stamp = '' AND NOT chosen
             AND EXISTS (SELECT 1 FROM memories WHERE reach = folders.project_id) ORDER BY path"""
    found = []
    for path, project_id in db.run(sql, os.path.join(place.root, "")):
        is_in_line = path in git.ancestors(place.folder) or place.folder in git.ancestors(path)
        # A repository of dotfiles does not take in the folders below it, and a nested one has its own.
        if is_in_line and os.path.isdir(path) and (checkout := git.find(path)) and checkout.root == place.root:
            found.append(project_id)
    return found


def is_chosen(db: Database, place: Place) -> bool:
    """Return whether `eunoe projects use` has named the project of a place."""
    return any(chosen for *_, chosen in _records_around(db, place))


def _records_around(db: Database, place: Place) -> list[tuple[str, int, str, str, int]]:
    paths = place.enclosing()
    return db.run(f"SELECT * FROM folders WHERE path IN ({placeholders(paths)}) ORDER BY length(path) DESC", *paths)


def seen_before(db: Database, place: Place) -> Project | None:
    """Return the project that this checkout was recorded with, even if it has since moved or changed its remote."""
    before = db.row("SELECT project_id, stamp, witness FROM folders WHERE path = ?", place.main)
    if before and before[1] and dir_identity.matches(place.main, before[2]):
        return get(db, before[0])
    return next((get(db, id) for _, id, stamp in _moved_from(db, place) if stamp), None)


def recognise(db: Database, place: Place) -> Project | None:
    """Find the project of an unrecorded place: by its folder's identity, remote, first commit, path or name."""
    if place.checkout:
        if project := seen_before(db, place):
            return project
        aliases, origin = aliases_of(place), place.checkout.origin
        id = project_aliases.match_remote(db, aliases)
        id = id or project_aliases.match_root_commit(db, place.main, origin, aliases, default_names(place))
        if id:
            return get(db, id)
    before = db.row("SELECT project_id, stamp FROM folders WHERE path = ?", place.main)
    if before and before[1] in ("", " False", " empty"):  # nothing but its path was ever known of it
        return get(db, before[0])
    if moved := _moved_from(db, place):
        return get(db, moved[0][1])
    return _folderless_namesake(db, place) if place.checkout else None  # a plain folder must save before it claims one


def related(db: Database, place: Place) -> list[Project]:
    """Return the projects that have a checkout's remote or root commit, oldest first."""
    return [project for id in project_aliases.projects_with(db, aliases_of(place)) if (project := get(db, id))]


def by_aliases(db: Database, aliases: list[str]) -> Project | None:
    """Return the project that has one of these remotes, or else one of these root commits."""
    return get(db, project_aliases.match(db, aliases))


def keep_apart(db: Database, project: Project, others: Iterable[Project]) -> None:
    """Record that a project is none of these, so that sync does not merge them by an alias that they once shared."""
    add_aliases(db, project, [project_aliases.APART + other.uid for other in others if other != project])


def aliases_differ(ours: list[str], theirs: list[str]) -> bool:
    """Return whether two sets of aliases show two different repositories. Remotes count before root commits."""
    a, b = ({remote_urls.canonical(remote) for remote in of_kind(side, "remote")} for side in (ours, theirs))
    if not (a and b):
        a, b = (set(of_kind(side, "root")) for side in (ours, theirs))
    return bool(a and b) and a.isdisjoint(b)


def record(db: Database, place: Place, project: Project | None) -> Project:
    """Record which project a place belongs to, finding or creating it if none is given."""
    aliases = aliases_of(place)  # this may run git, so it comes before the lock
    with db.write(durable=False):
        project = project or recorded(db, place) or recognise(db, place) or _create_for_place(db, place)
        for old_path, _, _ in _moved_from(db, place):  # what is made there next is something else
            checkouts.record_move(db, old_path, place.main, clock.now())
        if any(each.path == place.main and each.has_changed for each in checkouts.for_project(db, project.id)):
            return project  # `remote_changes` needs the origin that was recorded
        chosen = bool(db.value("SELECT chosen FROM folders WHERE path = ? AND project_id = ?", place.main, project.id))
        record_folder(db, place.main, project, place.stamp, chosen)
        if not chosen:
            add_aliases(db, project, aliases)
    return project


def create(db: Database, name: str, uid: str | None = None) -> Project:
    """Return the project of that name, creating it if there is none."""
    with db.write():
        if project := by_name(db, name):
            return project
        uid, name = uid or new_uid(), clean_name(name)
        project = Project(db.insert("projects", uid=uid, name=name), uid, name)
        log_change(db, project)
        return project


def add_aliases(db: Database, project: Project, aliases: list[str]) -> None:
    sql = "INSERT OR IGNORE INTO aliases VALUES (?, ?) RETURNING 1"
    if added := [alias for alias in aliases if db.run(sql, alias, project.id)]:
        log_change(db, project, added=added)


def remove_aliases(db: Database, project: Project, aliases: list[str]) -> None:
    sql = "DELETE FROM aliases WHERE alias = ? AND project_id = ? RETURNING 1"
    if removed := [alias for alias in aliases if db.run(sql, alias, project.id)]:
        log_change(db, project, removed=removed)


def log_change(
    db: Database, project: Project, *, added: Sequence[str] = (), removed: Sequence[str] = (), named: int | None = None
) -> None:
    """Write a project's name and its added and removed aliases to the change log. `named` is its count of renames."""
    count, logged = changes.get_mark(db, "project", project.uid)
    name, aliases = logged or (project.name, {f"uid:{project.uid}": 1})
    aliases |= {alias: aliases.get(alias, 0) | 1 for alias in added}  # up to the next odd count
    aliases |= {alias: (aliases.get(alias, 0) | 1) + 1 for alias in removed}  # and then to the even one
    value = name if named is None else project.name, aliases
    changes.set_mark(db, project.uid, "project", project.uid, value, named or count)


def as_name(text: str) -> str:
    """Convert any text to the spelling of a project's name: lower case, with hyphens. The result may be empty."""
    return kinds.slug(text.replace("/", "-")).strip(".-")


def aliases_of(place: Place) -> list[str]:
    """Return the `remote:` and `root:` aliases of a place's checkout. This may run git."""
    if not place.checkout:
        return []
    known = {"remote": place.checkout.remote, "root": git.root_commit(place.checkout)}
    return [f"{kind}:{value}" for kind, value in known.items() if value]


def stored_aliases(db: Database, id: int) -> list[str]:
    return db.column("SELECT alias FROM aliases WHERE project_id = ? ORDER BY alias", id)


def was_merged(db: Database, project: Project) -> bool:
    """Return whether another project was merged into this one, or sync found it to be another device's."""
    return bool(alias_values(db, project.id, "uid"))


def has_folder(db: Database, id: int) -> bool:
    return bool(db.value("SELECT 1 FROM folders WHERE project_id = ?", id))


def alias_values(db: Database, id: int, kind: str) -> list[str]:
    """Return the values of a project's aliases of one kind: `remote`, `root`, `name` or `uid`."""
    return of_kind(stored_aliases(db, id), kind)


def remotes(db: Database, id: int) -> list[str]:
    return db.column("SELECT substr(alias, 8) FROM aliases WHERE project_id = ? AND alias LIKE 'remote:%'", id)


def _moved_from(db: Database, place: Place) -> list[tuple[str, int, str]]:
    """Return the recorded path, project id and git origin stamp of each folder that has been moved to this place."""
    rows = db.run("SELECT path, project_id, stamp, witness FROM folders")
    here_now = (row for row in rows if dir_identity.matches(place.main, row[3]))
    return [(path, id, stamp) for path, id, stamp, identity in here_now if not dir_identity.matches(path, identity)]


def _folderless_namesake(db: Database, place: Place) -> Project | None:
    """Return the project with this place's name if it has no folder yet, as after --project or an import."""
    project = _by_clean_name(db, default_names(place)[0])
    if not project or has_folder(db, project.id):
        return None
    return None if aliases_differ(stored_aliases(db, project.id), aliases_of(place)) else project


def _create_for_place(db: Database, place: Place) -> Project:
    project = _folderless_namesake(db, place) or create(db, free_name(db, *default_names(place)))
    remote = place.checkout.remote if place.checkout else ""
    # With a remote it may yet prove to be a relative that was renamed, but not one that has given that remote up.
    others = related(db, place)
    if remote:
        others = [each for each in others if f"remote:{remote}" in project_aliases.retired(db, each.id)]
    keep_apart(db, project, others)
    return project


def free_name(db: Database, short: str, long: str, taken: Collection[str] = ()) -> str:
    """Return an unused project name: `short`, else `long`, else `long` with a number."""
    names = itertools.chain([short, long], (f"{long}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken and not by_name(db, name))


def record_folder(db: Database, path: str, project: Project, stamp: str, chosen: bool) -> None:
    """Store that a folder belongs to a project, with its `Place.stamp`. `chosen` means that the user assigned it."""
    sql = """INSERT INTO folders VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET project_id = ?2, stamp = ?3, witness = ?4, chosen = ?5"""
    db.run(sql, path, project.id, stamp, dir_identity.snapshot(path), chosen)
