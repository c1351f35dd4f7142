"""The team's projects, and who may read or write each."""

from collections.abc import Collection
from typing import NamedTuple

from eunoe.errors import Invalid, NotFound
from eunoe.memories.projects import clean_name
from eunoe.store.database import digest
from eunoe.sync.protocol import wire
from eunoe.team_server import accounts, audit
from eunoe.team_server.database import Connection, rows, value
from eunoe.text import intake
from eunoe.ui.http.errors import Forbidden


class Project(NamedTuple):
    """A team's project, with the head of its log."""

    id: int
    name: str
    stream: str
    aliases: list[str]
    is_paused: bool
    head: int
    stamp: str | None
    may_write: bool = True

    @property
    def remotes(self) -> list[str]:
        return [each.removeprefix("remote:") for each in self.aliases if each.startswith("remote:")]


_COLUMNS = "id, name, stream, aliases, is_paused, head, stamp"
_GRANTED = f'SELECT {_COLUMNS}, may_write FROM projects JOIN grants ON project_id = id WHERE "user" = %s'


def add(db: Connection, actor: str, name: str) -> Project:
    """Create a team project. Its stream id derives from its name, so devices recognise it on a rebuilt server."""
    name = clean_name(name)
    sql = "INSERT INTO projects (name, stream) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1"
    if not value(db, sql, name, digest("team", name)):
        raise Invalid(f"The project {name} is there already.")
    audit.record(db, actor, "add project", project=name)
    return require(db, name)


def require(db: Connection, name: str) -> Project:
    """Return a project by name, locked until the transaction ends, or raise NotFound."""
    if not (found := rows(db, f"SELECT {_COLUMNS} FROM projects WHERE name = %s FOR NO KEY UPDATE", clean_name(name))):
        raise NotFound(f"There is no project {clean_name(name)}. `eunoe cloud admin project add` makes one.")
    return Project(*found[0])


def list_all(db: Connection) -> list[Project]:
    return [Project(*row) for row in rows(db, f"SELECT {_COLUMNS} FROM projects ORDER BY name")]


def pause(db: Connection, actor: str, name: str, is_paused: bool = True) -> str:
    project = require(db, name)
    db.execute("UPDATE projects SET is_paused = %s WHERE id = %s", [is_paused, project.id])
    audit.record(db, actor, "pause" if is_paused else "resume", project=project.name)
    return project.name


def remove(db: Connection, actor: str, project: Project) -> None:
    db.execute("DELETE FROM projects WHERE id = %s", [project.id])
    audit.record(db, actor, "remove project", project=project.name)


def grant(db: Connection, actor: str, user: str, name: str, *, may_write: bool = True) -> tuple[str, str]:
    user, project = accounts.require(db, user), require(db, name)
    sql = 'INSERT INTO grants VALUES (%s, %s, %s) ON CONFLICT ("user", project_id) DO UPDATE SET may_write = %s'
    db.execute(sql, [user, project.id, may_write, may_write])
    audit.record(db, actor, "grant write" if may_write else "grant read", user, project.name)
    return user, project.name


def ungrant(db: Connection, actor: str, user: str, name: str) -> tuple[str, str]:
    user, project = accounts.require(db, user), require(db, name)
    if not value(db, 'DELETE FROM grants WHERE "user" = %s AND project_id = %s RETURNING 1', user, project.id):
        raise Invalid(f"{user} has no grant on {project.name}. `eunoe cloud admin user list` shows the grants.")
    audit.record(db, actor, "ungrant", user, project.name)
    return user, project.name


def granted(db: Connection, user: str) -> list[Project]:
    """Return the projects on which a user has a grant."""
    return [Project(*row) for row in rows(db, f"{_GRANTED} ORDER BY name", user)]


def require_readable(db: Connection, user: str, name: str) -> Project:
    """Return a project by name if the user has a grant on it, or raise Forbidden."""
    if not (found := rows(db, f"{_GRANTED} AND name = %s", user, intake.normalize(name))):
        raise _audit_refusal(db, user, "read", "name", [intake.normalize(name)])
    return Project(*found[0])


def require_granted(db: Connection, user: str, streams: Collection[str], *, to_write: bool) -> list[Project]:
    """Return the projects of these streams, or raise unless the user has a grant on all. To write, lock them too."""
    locking = "AND may_write ORDER BY id FOR NO KEY UPDATE OF projects" if to_write else ""
    found = [Project(*row) for row in rows(db, f"{_GRANTED} AND stream = ANY(%s) {locking}", user, list(streams))]
    if lacking := set(streams) - {each.stream for each in found}:
        raise _audit_refusal(db, user, "write" if to_write else "read", "stream", list(lacking))
    return found


def lock_all(db: Connection, ids: Collection[int]) -> list[Project]:
    """Lock and return these projects, in id order as a push does, to avoid deadlocks."""
    sql = f"SELECT {_COLUMNS} FROM projects WHERE id = ANY(%s) ORDER BY id FOR NO KEY UPDATE"
    return [Project(*row) for row in rows(db, sql, list(ids))]


def introduce(db: Connection, user: str, request: wire.IntroduceRequest) -> None:
    """Record which git repository a team's project is, unless it has one: no member can later redirect it."""
    (project,) = require_granted(db, user, [request.stream], to_write=True)
    if request.aliases and not project.aliases:
        aliases = list(map(intake.redact_and_truncate, request.aliases))
        db.execute("UPDATE projects SET aliases = %s WHERE id = %s", [aliases, project.id])
        audit.record(db, user, "name repository", project=project.name)


def _audit_refusal(db: Connection, user: str, verb: str, column: str, keys: list[str]) -> Forbidden:
    """Roll back, commit a denied access to the audit log, and return an error that names no project."""
    db.rollback()
    audit.record(db, user, "refused", verb, value(db, f"SELECT name FROM projects WHERE {column} = ANY(%s)", keys))
    db.commit()
    return Forbidden(f"You have no grant to {verb} that project. The server's administrator can give you one.")
