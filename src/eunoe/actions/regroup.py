"""Joining projects, and clearing away those that hold nothing."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.history import erasure
from eunoe.memories import projects, read, relations, roster, verdicts, write
from eunoe.memories.roster import Overview
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import AMONG


class Merge(NamedTuple):
    sources: list[str]
    into: str
    memories: int  # deleted ones too
    sessions: int
    shared_topic_keys: list[str]  # both memories are kept, and put up for a verdict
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
        clashes = db.run(
            f"""SELECT topic_key, json_group_array(id ORDER BY updated_at DESC) FROM memories
                WHERE (reach {AMONG} OR reach = ?) AND topic_key IS NOT NULL
                  AND deleted_at IS NULL AND superseded_by IS NULL GROUP BY 1 HAVING count(DISTINCT reach) > 1""",
            moving,
            target and target.id,
        )
        sessions = db.value(f"SELECT count(*) FROM sessions WHERE project_id {AMONG}", moving)
        if apply:
            target = projects.create(db, into)
            for id in ids:
                memory = read.get(here, id)
                write.revise(here, memory, write.draft_of(memory), target.id)
            verdicts.settle_all(db)
            for source in sources:
                roster.absorb(db, source, target)
            for _, holders in clashes:
                newest, *older = json.loads(holders)
                for id in older:
                    relations.propose(db, newest, id)
    name = target.name if target else projects.clean_name(into)
    return Merge([source.name for source in sources], name, len(ids), sessions, [key for key, _ in clashes], apply)


def prune_projects(here: Workspace, *, apply: bool = False) -> list[Overview]:
    """The projects with no history and no memory, not even a deleted one. With `apply` they go, with their sessions."""
    db = here.db
    uids = {each.name: projects.require(db, each.name).uid for each in _without_memories(here)}
    silent = {name for name, uid in uids.items() if not erasure.forget(here.home, project_uid=uid, apply=False)}
    with db.write():
        empty = [each for each in _without_memories(here) if each.name in silent]
        for project in empty if apply else ():
            id, uid, _ = projects.require(db, project.name)
            changes.blank(db, uid)
            db.run("DELETE FROM sessions WHERE project_id = ?", id)
            db.run("DELETE FROM projects WHERE id = ?", id)
    return empty


def _without_memories(here: Workspace) -> list[Overview]:
    return [each for each in roster.overview(here.db) if not each.memories + each.deleted]
