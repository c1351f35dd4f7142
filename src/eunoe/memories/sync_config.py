"""Reading and extending sync's settings for a project, when that project is split or merged.

A split can happen in a hook, which cannot load `sync`, so its files are read here as plain JSON.
"""

import json
import os
from typing import Any, NamedTuple

from eunoe.errors import Unavailable
from eunoe.memories import project_aliases, projects
from eunoe.memories.projects import Project
from eunoe.store.database import Database
from eunoe.system import disk


class TeamProject(NamedTuple):
    """The name and remotes that a project has on the team server."""

    name: str
    remotes: list[str]


def enrolled_as(db: Database, project: Project) -> TeamProject | None:
    """Return the name and remotes of the team's project that a local one is enrolled as, or None."""
    for each in _read(db, "team.json").get("enrolled", ()):
        if projects.by_uid(db, each["project_uid"]) == project:
            grant = _read(db, "team.outcome").get("grants", {}).get(each["stream"], {})
            return TeamProject(each["name"], project_aliases.of_kind(grant.get("aliases", ()), "remote"))
    return None


def inherit_exclusion(db: Database, project: Project, part: Project) -> None:
    """Add `part`, a project that was split off, to those left out of git sync if the original is left out."""
    choice = _read(db, "git.json")
    left_out = choice.get("left_out", [])
    excluded = [
        projects.by_uid(db, uid) or projects.by_aliases(db, aliases) or projects.by_name(db, name)
        for uid, name, aliases in left_out
    ]
    if project in excluded and part not in excluded:
        # An entry that knew the project only by its repository might now be taken for the part.
        left_out[excluded.index(project)][0] = project.uid
        left_out.append([part.uid, part.name, []])
        disk.write(os.path.join(db.home, "sync", "git.json"), json.dumps(choice), durable=True)


def _read(db: Database, name: str) -> dict[str, Any]:
    path = os.path.join(db.home, "sync", name)
    try:
        return dict(json.loads(disk.read(path) or "{}"))
    except (ValueError, TypeError):
        raise Unavailable(f"{path} cannot be read, and a project has to be split. Repair or remove it.") from None
