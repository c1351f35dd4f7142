"""Matching a list of aliases, or a new checkout, to the id of a stored project.

An alias is `remote:…`, `root:…` (a first commit), or a `name:…` or `uid:…` that a project had before.
"""

from collections.abc import Iterable, Sequence

from eunoe.memories import checkouts, remote_urls
from eunoe.store import changes
from eunoe.store.database import Database, placeholders

# Starts an alias that names, by its uid, a project that this one is not. No real name has a slash, and sync carries it.
APART = "name:not/"


def of_kind(aliases: Iterable[str], kind: str) -> list[str]:
    """Return the values of the aliases that start with `kind:`, without that prefix."""
    return [alias.partition(":")[2] for alias in aliases if alias.startswith(f"{kind}:")]


def projects_with(db: Database, aliases: Sequence[str]) -> list[int]:
    """Return the ids of the projects that have any of these aliases, oldest first."""
    sql = f"SELECT DISTINCT project_id FROM aliases WHERE alias IN ({placeholders(aliases)}) ORDER BY 1"
    return db.column(sql, *aliases)


def retired(db: Database, id: int) -> set[str]:
    """Return the aliases that a project once had and has given up."""
    _, logged = changes.get_mark(db, "project", db.value("SELECT uid FROM projects WHERE id = ?", id))
    return {alias for alias, count in logged[1].items() if count % 2 == 0} if logged else set()


def match(db: Database, aliases: list[str]) -> int | None:
    """Return the id of the stored project that these aliases identify, by git remote or else by first commit."""
    uids = of_kind(aliases, "uid")
    named = db.column(f"SELECT id FROM projects WHERE uid IN ({placeholders(uids)})", *uids)
    named += projects_with(db, [f"uid:{uid}" for uid in uids])
    for id in set(named):  # the record may be older than what is known here
        outdated = retired(db, id)
        aliases = [alias for alias in (*aliases, *_all_aliases(db, id)) if alias not in outdated]
    if found := match_remote(db, aliases):
        return found
    # With a uid, the aliases are another store's record. If only one side has a remote they are then two projects,
    # such as two clones of a template: the other store will tell when its checkout gets that remote.
    for id in _with_root(db, aliases):
        sides_with_remote = [side for side in (aliases, _all_aliases(db, id)) if of_kind(side, "remote")]
        if len(sides_with_remote) < (1 if uids else 2) and not _are_apart(db, id, aliases):
            return id
    return None


def match_remote(db: Database, aliases: list[str]) -> int | None:
    """Return the id of the oldest project with one of these aliases' remotes, even in another spelling."""
    theirs, their_roots = of_kind(aliases, "remote"), set(of_kind(aliases, "root"))
    for id in projects_with(db, [f"remote:{remote}" for remote in theirs if remote_urls.is_unique(remote)]):
        if not _are_apart(db, id, aliases):
            return id
    names = {remote.rpartition("/")[2] for remote in theirs}  # every form of an address ends with the same name
    sql = "SELECT substr(alias, 8), project_id FROM aliases WHERE alias GLOB 'remote:*' ORDER BY project_id"
    for ours, id in db.run(sql) if theirs else ():
        if ours.rpartition("/")[2] not in names:
            continue
        our_roots = set(of_kind(_all_aliases(db, id), "root"))
        shares_root = not their_roots.isdisjoint(our_roots)
        if their_roots and our_roots:
            is_same = shares_root and any(remote_urls.same_repository(ours, each) for each in theirs)
        else:
            is_same = remote_urls.canonical(ours) in map(remote_urls.canonical, theirs)
        if is_same and not _are_apart(db, id, aliases):
            return int(id)
    return None


def match_root_commit(db: Database, path: str, origin: str, aliases: list[str], own_names: list[str]) -> int | None:
    """Return the id of the project with a checkout's first commit, unless origins show a fork or a template's copy."""
    last_here = db.value("SELECT project_id FROM folders WHERE path = ?", path)
    for id in sorted(_with_root(db, aliases), key=lambda each: each != last_here):
        found = checkouts.for_project(db, id)
        origins = {each.path: each.origin for each in found} | {path: origin}
        own = checkouts.resolve_origin(origin, origins)
        present = [checkouts.resolve_origin(each.origin, origins) for each in found if each.exists]
        if checkouts.is_among(own, present):
            return id
        if present or of_kind(_all_aliases(db, id), "remote"):
            continue
        # Its checkouts are gone. One may have been pushed and cloned again before its remote was ever seen.
        name = db.value("SELECT name FROM projects WHERE id = ?", id)
        if not checkouts.is_remote(origin) or id == last_here or name in own_names:
            return id
    return None


def _with_root(db: Database, aliases: list[str]) -> list[int]:
    return projects_with(db, [alias for alias in aliases if alias.startswith("root:")])


def _all_aliases(db: Database, id: int) -> list[str]:
    """Return a project's aliases, with its present uid among them."""
    sql = "SELECT 'uid:' || uid FROM projects WHERE id = ?1 UNION ALL SELECT alias FROM aliases WHERE project_id = ?1"
    return db.column(sql, id)


def _are_apart(db: Database, id: int, theirs: list[str]) -> bool:
    """Return whether the project `id` and the one with the aliases `theirs` were recorded as separate, by either."""
    ours = _all_aliases(db, id)
    our_uids, their_uids = of_kind(ours, "uid"), of_kind(theirs, "uid")
    if set(our_uids) & set(their_uids):
        return False
    return any(APART + uid in ours for uid in their_uids) or any(APART + uid in theirs for uid in our_uids)
