"""Enrolling a project with the team: finding it on the server, previewing what would be sent, and unenrolling."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from eunoe.errors import Invalid
from eunoe.memories import kinds, projects
from eunoe.memories.projects import Project
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.sync.engine import channel, sync_lock
from eunoe.sync.git import git_sync
from eunoe.sync.protocol import wire
from eunoe.sync.protocol.wire import Grant
from eunoe.sync.remotes import GIT, TEAM, EnrolledProject
from eunoe.sync.team import team_status, team_sync
from eunoe.sync.team.client import TeamClient, read_token
from eunoe.sync.team.private_memories import IS_PRIVATE, SHAREABLE
from eunoe.system import clock
from eunoe.text import display

_EXAMPLES = 5


class EnrolmentPlan(NamedTuple):
    """A preview of what enrolling a project with the team would do."""

    url: str
    project: str  # its local name
    grant: Grant
    sends_existing: bool
    existing: int  # memories that could be shared
    examples: list[str]  # the titles of the newest of those
    never_shared: int
    leaves_git: bool  # git sync is on, and would carry the project no more


def plan(here: Workspace, name: str | None, *, existing: bool, keep_in_git: bool) -> EnrolmentPlan:
    """Find the workspace's project on the team server, and return what enrolling it would send. Nothing changes."""
    db, team, project = here.db, TEAM.require(here.home), here.project
    grants = team_sync.handshake(team.url, read_token(here.home)).grants
    current = _find_enrolled(db, project)
    grant = _find_grant(grants, name or (current.name if current else None), here.name, _repository_aliases(here))
    if current and current.stream != grant.stream:
        raise Invalid(f"{here.name} is enrolled as {current.name}. Run `eunoe cloud unenroll` first.")
    for each in team.enrolled:
        if each.stream == grant.stream and (other := projects.by_uid(db, each.project_uid)) not in (None, project):
            step = "`eunoe projects consolidate` makes one project of two."
            raise Invalid(f"{other and other.name} is enrolled as the team's {each.name} already. {step}")
    shareable = f"m.project_id = ? AND m.deleted_at IS NULL AND {SHAREABLE} AND NOT {IS_PRIVATE}"
    values = project.id if project else 0, *kinds.NEVER_SHARED
    total = db.value("SELECT count(*) FROM memories WHERE project_id = ?", values[0])
    sql = f"SELECT title FROM memories m JOIN versions v ON v.id = version_id WHERE {shareable} ORDER BY m.id DESC"
    titles = db.column(sql, *values)
    git = GIT.read(here.home)
    is_in_git = git and not (project and channel.is_left_out(db, project, git.left_out))
    leaves_git = bool(is_in_git and not (keep_in_git or current))
    existing = existing or bool(current and not current.since)
    count, examples = len(titles), titles[:_EXAMPLES]
    return EnrolmentPlan(team.url, here.name, grant, existing, count, examples, total - count, leaves_git)


def enrol(here: Workspace, planned: EnrolmentPlan, *, keep_in_git: bool) -> None:
    """Enrol the project with the team, tell the server its repository, and unless `keep_in_git` stop its git sync."""
    db, home, grant, project = here.db, here.home, planned.grant, here.ensure_project()
    if grant.may_write and not grant.aliases and (aliases := _repository_aliases(here)):
        with closing(TeamClient(planned.url, read_token(home))) as client:
            client.call(wire.INTRODUCE, wire.IntroduceRequest(grant.stream, aliases[:100]), type(None))
    before = _find_enrolled(db, project)
    if not (keep_in_git or before):  # teammates' memories do not belong on a remote of one's own
        git_sync.configure(home, git_sync.with_left_out(db, git_sync.last_config(home), [project.name]))
    with sync_lock.hold(home):
        team, since = TEAM.require(home), before.since if before else clock.now()
        entry = EnrolledProject(project.uid, grant.stream, grant.name, 0 if planned.sends_existing else since)
        others = tuple(each for each in team.enrolled if each.stream != grant.stream)
        if team.url != planned.url or len(others) >= wire.MAX_PROJECTS:
            raise Invalid(f"The server has been changed, or {wire.MAX_PROJECTS:,} projects are enrolled. Try again.")
        last = team_status.read_outcome(home)
        team_status.save_outcome(home, replace(last, grants=last.grants | {grant.stream: grant}))
        TEAM.write(home, replace(team, enrolled=(*others, entry)))


def unenrol(here: Workspace) -> EnrolledProject:
    """Stop sharing the workspace's project, and return its former entry. The server is not contacted or changed."""
    with sync_lock.hold(here.home):
        team = TEAM.require(here.home)
        erased = (e for e in team.enrolled if e.name == here.name and not projects.by_uid(here.db, e.project_uid))
        if not (current := _find_enrolled(here.db, here.project) or next(erased, None)):
            raise Invalid(f"{here.name} is not enrolled. `eunoe cloud status` shows what is.")
        TEAM.write(here.home, replace(team, enrolled=tuple(each for each in team.enrolled if each != current)))
        return current


def _find_enrolled(db: Database, project: Project | None) -> EnrolledProject | None:
    enrolled = TEAM.require(db.home).enrolled
    return next((each for each in enrolled if project and each.project_uid == project.uid), None)


def _repository_aliases(here: Workspace) -> list[str]:
    if here.project:
        found = projects.stored_aliases(here.db, here.project.id)
    else:
        found = [] if here.project_name else projects.aliases_of(here.place)
    return [each for each in found if each.startswith(("remote:", "root:"))]


def _find_grant(grants: Sequence[Grant], wanted: str | None, name: str, aliases: list[str]) -> Grant:
    """Return the grant on the team's project named `wanted`; without one, match by repository or `name`. Or raise."""

    def sharing(kind: str) -> list[Grant]:
        return [each for each in grants if any(alias.startswith(kind) and alias in aliases for alias in each.aliases)]

    def paths(among: Sequence[str]) -> set[str]:  # an SSH alias or a mirror changes only the host
        return {each.partition("/")[2] for each in among if each.startswith("remote:")}

    # A fork or a template's copy shares a root commit, so that alone is not enough.
    compatible = [each for each in grants if not projects.aliases_differ(list(each.aliases), aliases)]
    by_root = [each for each in sharing("root:") if each in compatible or paths(each.aliases) & paths(aliases)]
    by_name = [each for each in grants if each.name == name and each in compatible + sharing("root:")]
    found = sharing("remote:") or by_root or by_name
    if wanted:
        found = [each for each in grants if each.name == projects.clean_name(wanted)]
    if len(found) == 1:
        return found[0]
    if not grants:
        raise Invalid("You have no grant on any project. Ask the server's administrator for one.")
    yours = display.line(", ".join(each.name for each in grants), 400)
    if wanted:
        raise Invalid(f"You have no grant on a project called {display.line(wanted, 60)}. Yours are: {yours}.")
    raise Invalid(f"It is not clear which of the team's projects {name} is. Add --as NAME, with one of: {yours}.")
