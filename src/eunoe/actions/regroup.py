"""Merging, splitting and pruning projects at the user's request."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.history import erasure
from eunoe.memories import checkouts, places, projects, regrouping, roster
from eunoe.memories.projects import Project
from eunoe.memories.regrouping import Group
from eunoe.memories.roster import Overview
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import AMONG, Database
from eunoe.text import display


class Merge(NamedTuple):
    """What merging projects moves, or would move."""

    sources: list[str]
    into: str
    memories: int  # deleted ones too
    sessions: int
    shared_topic_keys: list[str]  # both memories are kept, and put up for a verdict
    applied: bool


class Part(NamedTuple):
    """Folders that leave a project together, and what was saved in them."""

    project: str
    folders: list[str]
    memories: int  # deleted ones too
    sessions: int


class Split(NamedTuple):
    """What splitting a project moves, or would move."""

    project: str
    parts: list[Part]
    staying: int  # memories
    unplaced: int  # those of them that were not saved in any of the project's folders on this machine
    applied: bool


def merge_projects(here: Workspace, names: Sequence[str], into: str, *, apply: bool = False) -> Merge:
    """Move all that the named projects hold into another, which is made if need be. Their names go on working."""
    db = here.db
    with db.write():
        target = projects.named(db, into)
        sources = [each for each in dict.fromkeys(projects.require(db, name) for name in names) if each != target]
        if not sources:
            raise Invalid(f"There is nothing to move: name a project other than {projects.clean_name(into)}.")
        moving = str([source.id for source in sources])
        ids = db.column(f"SELECT id FROM memories WHERE reach {AMONG}", moving)
        clashes = regrouping.shared_topic_keys(db, [*sources, target] if target else sources)
        sessions = db.value(f"SELECT count(*) FROM sessions WHERE project_id {AMONG}", moving)
        if apply:
            target = projects.create(db, into)
            regrouping.join(here, sources, target)
    name = target.name if target else projects.clean_name(into)
    return Merge([source.name for source in sources], name, len(ids), sessions, list(clashes), apply)


def split_project(
    here: Workspace, folders: Sequence[str] = (), *, into: str | None = None, apply: bool = False
) -> Split:
    """Give folders of this workspace's project their own projects, with the memories, sessions and history from each.

    By default these are its checkouts with different remotes, and the folders below one that is no repository.
    `into` names one project for all of `folders`, which is made if need be.
    """
    db = here.db
    if not (project := here.project):
        raise Invalid("This folder has no project yet. Name the one to split with --project.")
    if into and not folders:
        raise Invalid("Name the folders that go into that project: `FOLDER... --into NAME`.")
    if into and projects.named(db, into) == project:
        raise Invalid(f"The folders are in {project.name} already. Give --into another name.")
    with db.write():
        groups = _named_groups(db, project, folders, together=bool(into)) if folders else _default_groups(db, project)
        leaving = [folder for group in groups for folder in group.folders]
        contents = regrouping.contents(db, project, leaving)
        parts: list[Part] = []
        for group in groups:
            target = projects.named(db, into) if into else _own_project(db, project, group)
            name = target.name if target else into and projects.clean_name(into)
            name = name or regrouping.name_for(db, project, group, [part.project for part in parts])
            memories = sum(len(contents[folder].memories) for folder in group.folders)
            sessions = sum(len(contents[folder].sessions) for folder in group.folders)
            parts.append(Part(name, group.folders, memories, sessions))
        for group, part in zip(groups, parts, strict=True) if apply else ():
            target = projects.create(db, into) if into else _own_project(db, project, group)
            target = target or regrouping.new_project(db, project, part.project)
            regrouping.move_out(here, project, group, target, chosen=_shares_remote(db, project, group))
    staying = sum(len(each.memories) for folder, each in contents.items() if folder not in leaving)
    return Split(project.name, parts, staying, len(contents[None].memories), apply)


def _default_groups(db: Database, project: Project) -> list[Group]:
    groups = regrouping.by_origin(checkouts.of_project(db, project.id))
    keeper = regrouping.keeper(db, project, groups, "") if len(groups) > 1 else next(iter(groups), None)
    below: set[str] = set()
    contents = regrouping.contents(db, project)
    for folder in db.column("SELECT path FROM folders WHERE project_id = ? AND stamp = '' AND NOT chosen", project.id):
        if not places.has_manifest(folder):
            inside = (path for path in contents[folder].paths if path.startswith(os.path.join(folder, "")))
            below.update(os.path.join(folder, os.path.relpath(path, folder).split(os.sep)[0]) for path in inside)
    return [group for group in groups if group != keeper] + [Group("", [folder]) for folder in sorted(below)]


def _named_groups(db: Database, project: Project, typed: Sequence[str], *, together: bool) -> list[Group]:
    folders = list(dict.fromkeys(os.path.realpath(each) for each in typed))
    contents, found = regrouping.contents(db, project, folders), []
    recorded = {each.path: each for each in checkouts.of_project(db, project.id)}
    for folder in folders:
        place = places.locate(folder)
        if place.checkout and place.main != folder and os.path.isdir(folder):
            raise Invalid(f"{display.line(folder)} is part of the checkout {display.line(place.main)}. Name that.")
        is_ours = db.value("SELECT 1 FROM folders WHERE path = ? AND project_id = ?", folder, project.id)
        if not is_ours and not contents[folder].paths:
            raise Invalid(
                f"Nothing in {project.name} was saved in {display.line(folder)}. "
                "`eunoe projects split` alone shows the folders that could leave."
            )
        origin = recorded[folder].origin if folder in recorded else ""
        found.append(Group(origin, [folder]))
    return [Group(found[0].origin, folders)] if together else found


def _own_project(db: Database, project: Project, group: Group) -> Project | None:
    """Return the project that a group's folder has been given since its memories were saved, if any."""
    sql = "SELECT project_id FROM folders WHERE path = ? AND project_id != ?"
    return projects.get(db, db.value(sql, group.folders[0], project.id))


def _shares_remote(db: Database, project: Project, group: Group) -> bool:
    """Return whether a checkout that stays has the group's remote, so that only the user's choice separates them."""
    staying = (each.origin for each in checkouts.of_project(db, project.id) if each.path not in group.folders)
    return checkouts.is_remote(group.origin) and any(checkouts.are_alike(group.origin, each) for each in staying)


def prune_projects(here: Workspace, *, apply: bool = False) -> list[Overview]:
    """Return the projects with no history and no memory, even deleted. `apply` removes them and their sessions."""
    db = here.db
    uids = {each.name: projects.require(db, each.name).uid for each in _without_memories(here)}
    without_history = {
        name for name, uid in uids.items() if not erasure.forget(here.home, project_uid=uid, apply=False)
    }
    with db.write():
        empty = [each for each in _without_memories(here) if each.name in without_history]
        for project in empty if apply else ():
            id, uid, _ = projects.require(db, project.name)
            changes.blank(db, uid)
            db.run("DELETE FROM sessions WHERE project_id = ?", id)
            db.run("DELETE FROM projects WHERE id = ?", id)
    return empty


def _without_memories(here: Workspace) -> list[Overview]:
    return [each for each in roster.overview(here.db) if not each.memories + each.deleted]
