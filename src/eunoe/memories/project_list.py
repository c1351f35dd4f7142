"""Listing projects with their counts, and finding those that share a remote."""

from typing import NamedTuple

from eunoe.memories import confidential, projects, remote_urls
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
