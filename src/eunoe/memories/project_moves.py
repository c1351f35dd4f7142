"""Moving what was saved in some folders to another project, and merging projects. Callers hold the write lock."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from eunoe.memories import checkouts, file_origins, pairs, places, projects, read, sync_config, verdicts, write
from eunoe.memories.projects import Project
from eunoe.memories.workspace_protocol import WorkspaceLike
from eunoe.store import changes, folder_moves
from eunoe.store.database import AMONG, Database, digest
from eunoe.store.folder_moves import FolderMove
from eunoe.system import clock, git

# A clone of a template gets its own remote within days. One that was the only working copy this long is no such clone.
_SOLE_USE = 30 * clock.DAY


class FolderGroup(NamedTuple):
    """Folders that belong together, such as the clones of one remote."""

    origin: str
    folders: list[str]


class FolderContents(NamedTuple):
    """The memories and sessions of one folder."""

    memories: list[int]  # deleted ones too
    sessions: list[str]
    paths: set[str]  # where they were saved


def group_by_origin(found: Sequence[checkouts.RecordedCheckout]) -> list[FolderGroup]:
    """Group checkouts that are one repository. A clone of a folder goes with that folder."""
    origins = {each.path: each.origin for each in found}
    groups: list[FolderGroup] = []
    for each in found:
        origin = checkouts.resolve_origin(each.origin, origins)
        if group := next((group for group in groups if checkouts.same_repository(group.origin, origin)), None):
            group.folders.append(each.path)
        else:
            groups.append(FolderGroup(origin, [each.path]))
    return groups


def contents_by_folder(
    db: Database, project: Project, folders: Collection[str] = ()
) -> defaultdict[str | None, FolderContents]:
    """Group a project's memories and sessions by the folder that each was saved in, or under None if unknown."""
    known = {*folders, *db.column("SELECT path FROM folders WHERE project_id = ?", project.id)}
    other_paths = defaultdict[str, list[tuple[float, str]]](list)
    for path, until, folder in db.run("SELECT path, until, folder FROM other_paths ORDER BY until"):
        other_paths[path].append((until, folder))
    on_disk: dict[str, str] = {}

    def folder_of(path: str | None, at: float) -> str | None:
        if not path:
            return None
        for until, folder in other_paths.get(path, ()):
            if at < until and folder in known:
                return folder
        if path not in on_disk:
            checkout = git.find(path) if path not in known and os.path.isdir(path) else None
            on_disk[path] = checkout.main if checkout else path
        return next((each for each in git.ancestors(on_disk[path]) if each in known), None)

    found = defaultdict[str | None, FolderContents](lambda: FolderContents([], [], set()))
    for id, path, at in db.run("SELECT id, worktree, created_at FROM memories WHERE reach = ?", project.id):
        own = found[folder_of(path, at)]
        own.memories.append(id)
        own.paths.add(path or "")
    for id, path, at in db.run("SELECT id, worktree, started_at FROM sessions WHERE project_id = ?", project.id):
        own = found[folder_of(path, at)]
        own.sessions.append(id)
        own.paths.add(path)
    return found


def choose_keeper(
    db: Database, project: Project, groups: Sequence[FolderGroup], shared_origin: str
) -> FolderGroup | None:
    """Choose the group of folders that keeps a project, and its memories of unknown origin, when it is split.

    `shared_origin` is the one that they all had. A team's project stays only with a group that is shown to be the
    team's, and with none if that is in doubt.
    """

    def with_origin(*origins: str) -> list[FolderGroup]:
        return [group for group in groups if checkouts.is_among(group.origin, filter(None, origins))]

    def named(name: str) -> list[FolderGroup]:
        return [group for group in groups if name in _names(group.folders)]

    if team := sync_config.enrolled_as(db, project):
        in_use = _in_sole_use(db, project, groups) if checkouts.is_remote(shared_origin) else []
        clues = in_use, with_origin(shared_origin), with_origin(*team.remotes), named(team.name)
        return next((found[0] for found in clues if len(found) == 1), None)
    if not checkouts.is_remote(shared_origin) and len(namesakes := named(project.name)) == 1:
        return namesakes[0]
    by_folder = contents_by_folder(db, project)

    def usage(group: FolderGroup) -> tuple[int, int]:
        own = [by_folder[folder] for folder in group.folders]
        return sum(len(each.memories) for each in own), sum(len(each.sessions) for each in own)

    return max(groups, key=usage)


def _in_sole_use(db: Database, project: Project, groups: Sequence[FolderGroup]) -> list[FolderGroup]:
    """Return the group of folders, if any, that has been in use for a month since any other group last was."""
    by_folder = contents_by_folder(db, project)

    def times_used(group: FolderGroup) -> list[float]:
        memories = json.dumps([id for folder in group.folders for id in by_folder[folder].memories])
        sessions = json.dumps([id for folder in group.folders for id in by_folder[folder].sessions])
        saved = db.column(f"SELECT created_at FROM memories WHERE id {AMONG}", memories)
        return saved + db.column(f"SELECT active_at FROM sessions WHERE id {AMONG}", sessions)

    def last_used(group: FolderGroup) -> float:
        """Return when some folders were last used: by a save, by a session or by git itself."""
        git_folders = [checkout.common for folder in group.folders if (checkout := git.checkout_at(folder))]
        return max([*times_used(group), *map(os.path.getmtime, git_folders)], default=0)

    latest = [last_used(group) for group in groups]
    for group in groups:
        last_elsewhere = max((at for other, at in zip(groups, latest, strict=True) if other != group), default=0)
        since = [at for at in times_used(group) if at > last_elsewhere]
        if since and max(since) - min(since) >= _SOLE_USE:
            return [group]
    return []


def name_for(db: Database, project: Project, group: FolderGroup, taken: Collection[str] = ()) -> str:
    """Choose the name of the new project for folders that are split off. One that was merged in gets its old name."""
    short, long = projects.default_names(places.from_recorded_path(group.folders[0]))
    if checkouts.is_remote(group.origin):
        short, long = projects.names_from_address(group.origin)
    staying = set(db.column("SELECT path FROM folders WHERE project_id = ?", project.id)) - set(group.folders)
    was_its_name = projects.was_merged(db, project) and f"name:{short}" in projects.stored_aliases(db, project.id)
    if was_its_name and short not in {project.name, *taken, *_names(staying)}:
        return short
    return projects.free_name(db, short, long, taken)


def new_project(db: Database, project: Project, name: str) -> Project:
    """Create a project for folders split off from `project`, which gives up that name if it had it as an alias."""
    projects.remove_aliases(db, project, [f"name:{name}"])
    return projects.create(db, name)


def move_out(
    here: WorkspaceLike, project: Project, group: FolderGroup, target: Project, *, chosen: bool = False
) -> int:
    """Give some folders to `target`, with their memories, sessions, history and files. Return how many memories."""
    db = here.db
    by_folder = contents_by_folder(db, project, group.folders)
    ids = [id for folder in group.folders for id in by_folder[folder].memories]
    sync_config.inherit_exclusion(db, project, target)
    _move_memories(here, ids, target)
    verdicts.update_all_superseded(db)
    for folder in group.folders:
        sql = f"UPDATE sessions SET project_id = ? WHERE id {AMONG}"
        db.run(sql, target.id, json.dumps(by_folder[folder].sessions))
        folder_moves.add(db.home, _folder_moves(db, folder, by_folder[folder].paths, project, target))
        place = places.from_recorded_path(folder)
        if db.value("SELECT project_id FROM folders WHERE path = ?", folder) != target.id:
            projects.record_folder(db, folder, target, place.stamp, chosen)
        if not chosen:
            projects.add_aliases(db, target, projects.aliases_of(place))
    if not chosen and checkouts.is_remote(group.origin):
        projects.add_aliases(db, target, [f"remote:{group.origin}"])
    retire_remotes(db, project, [group.origin])
    projects.keep_apart(db, target, [project])
    file_origins.move(db, project, group.folders, target)
    return len(ids)


def retire_remotes(db: Database, project: Project, origins: Sequence[str]) -> None:
    """Remove these remotes from a project's aliases, unless one of its checkouts still has them."""
    in_use = [each.origin for each in checkouts.for_project(db, project.id) if each.exists]
    unused = [origin for origin in origins if not checkouts.is_among(origin, in_use)]
    for remote in projects.remotes(db, project.id):
        if checkouts.is_among(remote, unused):
            records = checkouts.change_aliases_to(projects.stored_aliases(db, project.id), remote)
            projects.remove_aliases(db, project, [f"remote:{remote}", *records])


def shared_topic_keys(db: Database, among: Sequence[Project]) -> dict[str, list[int]]:
    """Return the topic keys that several of these projects use, with their memories' ids, newest first."""
    sql = f"""SELECT topic_key, json_group_array(id ORDER BY updated_at DESC) FROM memories
              WHERE reach {AMONG} AND topic_key IS NOT NULL AND deleted_at IS NULL AND superseded_by IS NULL
              GROUP BY 1 HAVING count(DISTINCT reach) > 1"""
    return {key: json.loads(ids) for key, ids in db.run(sql, json.dumps([each.id for each in among]))}


def merge(here: WorkspaceLike, sources: Sequence[Project], target: Project) -> None:
    """Move all that some projects hold into `target`, and delete them. Memories sharing a topic key are paired."""
    db = here.db
    clashes = shared_topic_keys(db, [*sources, target])
    for source in sources:
        ids = db.column("SELECT id FROM memories WHERE reach = ?", source.id)
        _move_memories(here, ids, target, is_same_code=source.id in checkouts.related_projects(db, target.id))
    verdicts.update_all_superseded(db)
    for source in sources:
        aliases = [*projects.stored_aliases(db, source.id), f"name:{source.name}", f"uid:{source.uid}"]
        projects.add_aliases(db, target, aliases)
        log_name(db, target, source)
        dissolve(db, source, target)
    for newest, *older in clashes.values():
        for id in older:
            pairs.propose(db, newest, id)


def dissolve(db: Database, source: Project, target: Project) -> None:
    """Remove the project `source`, and give its memories, folders and sessions to `target`, with no new versions."""
    for table in ("memories", "folders", "sessions"):
        db.run(f"UPDATE {table} SET project_id = ? WHERE project_id = ?", target.id, source.id)
    db.run("DELETE FROM projects WHERE id = ?", source.id)
    changes.blank(db, source.uid)


def log_name(db: Database, project: Project, *others: Project) -> None:
    """Log a project's name for sync, with a count that beats every earlier name of it and of the `others`."""
    renames = max(changes.get_mark(db, "project", each.uid)[0] for each in (project, *others))
    projects.log_change(db, project, named=renames + 1)


def _move_memories(here: WorkspaceLike, ids: list[int], target: Project, *, is_same_code: bool = True) -> None:
    anchored = here.db.column(f"SELECT id FROM memories WHERE id {AMONG} AND anchored", json.dumps(ids))
    for id in ids:
        for memory in read.get_many(here.db, [id]):
            write.revise(here, memory, write.draft_of(memory), target.id)
    if is_same_code:  # anchors cannot always be made again, since the code may never have been committed
        here.db.run(f"UPDATE memories SET anchored = 1 WHERE id {AMONG}", json.dumps(anchored))


def _folder_moves(db: Database, folder: str, paths: set[str], project: Project, target: Project) -> list[FolderMove]:
    """Return the records by which conversation history follows a folder to its new project, under each of its paths."""
    sql = """SELECT path, until, (SELECT max(until) FROM other_paths WHERE path = o.path AND until < o.until)
             FROM other_paths o WHERE folder = ?"""
    spans = {(path, since or 0, until) for path, until, since in db.run(sql, folder)}
    for path in {folder, *paths} - {path for path, _, _ in spans}:
        since = db.value("SELECT max(until) FROM other_paths WHERE path = ? AND until < 9e999", path)
        spans.add((path, since or 0, float("inf")))
    uids = [project.uid, *projects.alias_values(db, project.id, "uid")]
    return [FolderMove(digest(path), start, end, uid, target.uid) for path, start, end in sorted(spans) for uid in uids]


def _names(folders: Collection[str]) -> set[str]:
    """Return the project names that these folders' remotes and paths suggest."""
    usual = {projects.default_names(places.from_recorded_path(folder))[0] for folder in folders}
    return usual | {projects.as_name(os.path.basename(folder)) for folder in folders}
