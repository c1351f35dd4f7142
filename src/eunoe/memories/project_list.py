"""Listing projects, renaming them, assigning folders to them, and removing one that was merged."""

from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.memories import confidential, projects, remote_urls
from eunoe.memories.places import Place
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database


class ProjectSummary(NamedTuple):
    """A project with its counts, remotes and folders."""

    name: str
    memories: int
    deleted: int
    sessions: int
    active_at: float | None
    remotes: list[str]
    folders: list[str]


def assign_folder(db: Database, place: Place, name: str) -> Project:
    """Give this folder, and all below it, to the named project."""
    with db.write():
        project = projects.create(db, name)
        projects.record_folder(db, place.enclosing()[0], project, place.stamp, chosen=True)
    return project


def rename(db: Database, old: str, new: str) -> Project:
    """Rename a project. Its old name goes on working as an alias."""
    with db.write():
        project, new = projects.require(db, old), projects.clean_name(new)
        if db.value("SELECT 1 FROM projects WHERE name = ? AND id != ?", new, project.id):
            raise Invalid(f"{new!r} is another project. To join them: `eunoe projects consolidate {old} --into {new}`.")
        for id in db.column("DELETE FROM aliases WHERE alias = ? RETURNING project_id", f"name:{new}"):
            projects.log_change(db, projects.get(db, id) or project, removed=[f"name:{new}"])
        db.update("projects", project.id, name=new)
        projects.add_aliases(db, project, [f"name:{project.name}"])
        renamed = project._replace(name=new)
        log_name(db, renamed)
    return renamed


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


def sharing_a_remote(db: Database) -> dict[str, list[str]]:
    """Map the name of the oldest project with each git remote to the names of others that have that remote too."""
    sql = """SELECT substr(alias, 8), name FROM aliases JOIN projects ON id = project_id
             WHERE alias GLOB 'remote:*' ORDER BY id"""
    first_with: dict[str, str] = {}
    oldest_of: dict[str, str] = {}
    for remote, name in db.run(sql):
        if (oldest := first_with.setdefault(remote_urls.canonical(remote), name)) != name:
            oldest_of.setdefault(name, oldest)
    found: dict[str, list[str]] = {}
    for name, oldest in reversed(oldest_of.items()):
        found.setdefault(oldest, []).append(name)
    return found


def summaries(db: Database) -> list[ProjectSummary]:
    """Return a summary of every project that the caller may see, the most recently active first."""
    sql = f"""SELECT id, name,
                    (SELECT count(*) FROM memories WHERE reach = p.id AND deleted_at IS NULL),
                    (SELECT count(*) FROM memories WHERE reach = p.id AND deleted_at IS NOT NULL),
                    (SELECT count(*) FROM sessions WHERE project_id = p.id),
                    (SELECT max(at) FROM (SELECT max(updated_at) AS at FROM memories WHERE reach = p.id
                                          UNION SELECT max(active_at) FROM sessions WHERE project_id = p.id)) AS active
             FROM projects p WHERE {confidential.visible_project_sql(db, "p")} ORDER BY active DESC"""
    paths = "SELECT path FROM folders WHERE project_id = ?"
    rows = ([*counts, projects.remotes(db, id), db.column(paths, id)] for id, *counts in db.run(sql))
    return list(map(ProjectSummary._make, rows))
