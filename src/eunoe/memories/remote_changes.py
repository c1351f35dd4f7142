"""Splitting and merging projects automatically when the remotes of their checkouts change.

Checkouts that had one origin and now have several become separate projects. A rename looks the same until every clone
has been updated, so projects whose checkouts come to have one remote are merged again.
"""

import os
from collections.abc import Sequence

from eunoe.errors import Busy, Unavailable
from eunoe.memories import checkouts, places, project_aliases, project_moves, projects, sync_config
from eunoe.memories.checkouts import RecordedCheckout
from eunoe.memories.project_moves import FolderGroup
from eunoe.memories.projects import Project
from eunoe.memories.workspace_protocol import WorkspaceLike
from eunoe.store import announcements
from eunoe.store.database import Database
from eunoe.text import display


def split_or_merge(here: WorkspaceLike, project: Project) -> None:
    """Split or merge a project to match its checkouts' remotes, and tell the user. Raise if a split must wait."""
    db = here.db
    found = checkouts.for_project(db, project.id)
    for each in found:  # this runs git, whose answers are cached, so it comes before the lock
        projects.aliases_of(places.from_recorded_path(each.path))
    must_split = bool(_leaving(db, project, found))
    try:
        with db.busy_timeout(db.timeout if must_split else 0.05), db.write():
            lines = _apply(here, project) if projects.get(db, project.id) else []
    except (Busy, Unavailable):
        if must_split:
            raise
        return
    for line in lines:
        announcements.post(db.home, line)


def _apply(here: WorkspaceLike, project: Project) -> list[str]:
    """Split and merge a project to match its checkouts' remotes, and return the announcements for the user."""
    db = here.db
    found = checkouts.for_project(db, project.id)
    lines = [_split_off(here, project, group) for group in _leaving(db, project, found)]
    staying = [each for each in checkouts.for_project(db, project.id) if each.exists]
    for each in staying:
        if each.has_changed:
            _record_new_origin(db, project, each)
    project_moves.retire_remotes(db, project, [each.recorded_origin for each in found if each.has_changed])
    if any(each.is_unchecked for each in found) and not _may_be_used_elsewhere(db, project):
        project_moves.retire_remotes(db, project, projects.remotes(db, project.id))  # version 1 kept a removed remote
    return lines + _merge_duplicates(here, project, staying)


def _record_new_origin(db: Database, project: Project, checkout: RecordedCheckout) -> None:
    place = places.from_recorded_path(checkout.path)
    aliases = projects.aliases_of(place)
    former, origin = checkout.recorded_origin, checkout.origin
    if checkouts.is_remote(origin) and not checkouts.same_repository(origin, former):
        aliases.append(checkouts.change_alias("".join(project_aliases.of_kind(aliases, "root")), former, origin))
    projects.record_folder(db, checkout.path, project, place.stamp, chosen=False)
    projects.add_aliases(db, project, aliases)


def _leaving(db: Database, project: Project, found: Sequence[RecordedCheckout]) -> list[FolderGroup]:
    """Return the groups of checkouts that no longer belong to the project."""
    present = {each.path for each in found if each.exists}
    local_origins = {each.origin for each in found if each.exists}
    current = {folder: group.origin for group in project_moves.group_by_origin(found) for folder in group.folders}
    # Checkouts that had different origins before were merged on purpose, and are not compared with each other.
    cohorts = project_moves.group_by_origin(_with_recorded_origins(db, project, found))
    is_consolidated = len(projects.alias_values(db, project.id, "root")) > 1 and projects.was_merged(db, project)
    leaving = []
    for cohort in cohorts:
        if not cohort.origin and is_consolidated:  # different repositories without an origin, also merged on purpose
            continue
        members = [each for each in found if each.path in present and each.path in cohort.folders]
        outside = [current[path] for path in present.difference(cohort.folders) if current[path]]
        staying = []
        for group in project_moves.group_by_origin([each._replace(origin=current[each.path]) for each in members]):
            if checkouts.is_among(group.origin, outside):
                continue
            is_checked = not any(each.is_unchecked for each in members)
            if is_checked and _has_project_moved_on(db, project, cohort.origin, group.origin, local_origins):
                leaving.append(group)
            else:
                staying.append(group)
        if len(staying) > 1:
            keeper = project_moves.choose_keeper(db, project, staying, cohort.origin)
            leaving += [group for group in staying if group != keeper]
    return leaving


def _with_recorded_origins(db: Database, project: Project, found: Sequence[RecordedCheckout]) -> list[RecordedCheckout]:
    if any(each.is_unchecked for each in found) and not projects.was_merged(db, project):
        return [each._replace(origin="") for each in found]  # nobody asked for them to be together
    former = []
    for each in found:
        # Version 1 recorded no origin that was a folder.
        is_unrecorded = each.is_unchecked and not each.recorded_origin and os.path.isabs(each.origin)
        former.append(each if is_unrecorded else each._replace(origin=each.recorded_origin))
    return former


def _has_project_moved_on(db: Database, project: Project, former: str, origin: str, local_origins: set[str]) -> bool:
    """Return whether a project now has a different remote than this checkout's, as when another machine changed it."""
    if checkouts.same_repository(former, origin):
        return checkouts.is_displaced(db, project.id, origin, local_origins)
    remotes = projects.remotes(db, project.id)
    if not remotes or not _may_be_used_elsewhere(db, project):
        return False
    return not any(checkouts.same_repository(remote, ours) for remote in remotes for ours in (former, origin))


def _may_be_used_elsewhere(db: Database, project: Project) -> bool:
    is_missing = any(not each.exists for each in checkouts.for_project(db, project.id))
    return is_missing or projects.was_merged(db, project) or bool(db.value("SELECT 1 FROM channels"))


def _split_off(here: WorkspaceLike, project: Project, group: FolderGroup) -> str:
    db = here.db
    private = (each for each in _with_same_remote(db, project, group.origin) if not sync_config.enrolled_as(db, each))
    target = next(private, None) or project_moves.new_project(db, project, project_moves.name_for(db, project, group))
    moved = project_moves.move_out(here, project, group, target)
    team = "The team gets none of that any more. " if sync_config.enrolled_as(db, project) else ""
    return (
        f"{display.line(group.folders[0])} no longer shares a remote with the rest of {project.name}. It now belongs "
        f"to {target.name}, with what was saved in it ({display.count(moved, 'memory')}). {team}If they are "
        f"one repository after all, run `eunoe projects consolidate {target.name} --into {project.name} --apply`."
    )


def _merge_duplicates(here: WorkspaceLike, project: Project, staying: Sequence[RecordedCheckout]) -> list[str]:
    """Merge a project with those that now have the same git remote, and return the announcements for the user."""
    db, lines = here.db, []
    for checkout in staying:
        has_moved = checkout.origin != checkout.recorded_origin
        for other in _with_same_remote(db, project, checkout.origin) if has_moved or checkout.is_unchecked else ():
            # Merging into a team's project shares memories. So that project's own checkout must have moved to the
            # other's remote, or a checkout of the team's repository must have followed a rename.
            is_shared = bool(sync_config.enrolled_as(db, project))
            if team := sync_config.enrolled_as(db, other):
                if is_shared or not (has_moved and checkouts.is_among(checkout.recorded_origin, team.remotes)):
                    continue
                source, project = project, other
            elif is_shared and not has_moved:
                continue
            else:
                source, project = (other, project) if is_shared or project.id < other.id else (project, other)
            project_moves.merge(here, [source], project)
            name = project.name
            lines.append(f"{source.name} and {name} are one repository, and are now the project {name}.")
    return lines


def _with_same_remote(db: Database, project: Project, origin: str) -> list[Project]:
    """Return the other projects that have this origin as a remote, and share a first commit with `project`."""
    related = filter(None, (projects.get(db, id) for id in checkouts.related_projects(db, project.id)))
    return [other for other in related if checkouts.is_among(origin, projects.remotes(db, other.id))]
