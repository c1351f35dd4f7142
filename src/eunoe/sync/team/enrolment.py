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
from eunoe.sync.team import membership, team_sync
from eunoe.sync.team.client import TeamClient
from eunoe.sync.team.private_memories import IS_PRIVATE, SHAREABLE
from eunoe.system import clock
from eunoe.text import display

_EXAMPLES = 5


class EnrolmentPlan(NamedTuple):
    """What enrolling a project would do."""

    url: str
    project: str  # here
    grant: Grant
    sends_existing: bool
    existing: int  # memories that could be shared
    examples: list[str]  # the titles of the latest
    never_shared: int
    leaves_git: bool  # git sync is on, and would carry the project no more


def plan(here: Workspace, name: str | None, *, existing: bool, keep_in_git: bool) -> EnrolmentPlan:
    """Ask the server which project this one is, and work out what enrolling would send. Nothing changes."""
    db, known, project = here.db, TEAM.require(here.home), here.project
    grants, ours = team_sync.handshake(known.url, membership.read_token(here.home)).grants, _find_enrolled(db, project)
    grant = _find_grant(grants, name or (ours.name if ours else None), here.name, _repository_aliases(here))
    if ours and ours.stream != grant.stream:
        raise Invalid(f"{here.name} is enrolled as {ours.name}. Run `eunoe cloud unenroll` first.")
    for each in known.enrolled:
        if each.stream == grant.stream and (other := projects.by_uid(db, each.project_uid)) not in (None, project):
            step = "`eunoe projects consolidate` makes one project of two."
            raise Invalid(f"{other and other.name} is enrolled as the team's {each.name} already. {step}")
    mine = f"m.project_id = ? AND m.deleted_at IS NULL AND {SHAREABLE} AND NOT {IS_PRIVATE}"
    values = project.id if project else 0, *kinds.NEVER_SHARED
    total = db.value("SELECT count(*) FROM memories WHERE project_id = ?", values[0])
    shareable = db.value(f"SELECT count(*) FROM memories m WHERE {mine}", *values)
    latest = f"""SELECT title FROM memories m JOIN versions v ON v.id = version_id WHERE {mine}
                 ORDER BY m.id DESC LIMIT {_EXAMPLES}"""
    git = GIT.read(here.home)
    leaves_git = bool(git and not (keep_in_git or ours or (project and channel.is_left_out(db, project, git.left_out))))
    existing = existing or bool(ours and not ours.since)
    titles = db.column(latest, *values)
    return EnrolmentPlan(known.url, here.name, grant, existing, shareable, titles, total - shareable, leaves_git)


def enrol(here: Workspace, planned: EnrolmentPlan, *, keep_in_git: bool) -> None:
    """Enrol the workspace's project as planned, and by default leave it out of git sync."""
    db, home, grant, project = here.db, here.home, planned.grant, here.ensure_project()
    if grant.may_write and not grant.aliases and (aliases := _repository_aliases(here)):
        with closing(TeamClient(planned.url, membership.read_token(home))) as client:
            client.call(wire.INTRODUCE, wire.IntroduceRequest(grant.stream, aliases[:100]), type(None))
    before = _find_enrolled(db, project)
    if not (keep_in_git or before):  # teammates' memories do not belong on a remote of one's own
        git_sync.configure(home, git_sync.with_left_out(db, git_sync.last_config(home), [project.name]))
    with sync_lock.hold(home):
        known, since = TEAM.require(home), before.since if before else clock.now()
        entry = EnrolledProject(project.uid, grant.stream, grant.name, 0 if planned.sends_existing else since)
        others = tuple(each for each in known.enrolled if each.stream != grant.stream)
        if known.url != planned.url or len(others) >= wire.MAX_PROJECTS:
            raise Invalid(f"The server has been changed, or {wire.MAX_PROJECTS:,} projects are enrolled. Try again.")
        last = membership.read_outcome(home)
        membership.save_outcome(home, replace(last, grants=last.grants | {grant.stream: grant}))
        TEAM.write(home, replace(known, enrolled=(*others, entry)))


def unenrol(here: Workspace) -> EnrolledProject:
    """Stop sharing the workspace's project, offline too. Nothing is removed from the server or the store."""
    with sync_lock.hold(here.home):
        known = TEAM.require(here.home)
        erased = (each for each in known.enrolled if not projects.by_uid(here.db, each.project_uid))
        ours = _find_enrolled(here.db, here.project) or next((each for each in erased if each.name == here.name), None)
        if not ours:
            raise Invalid(f"{here.name} is not enrolled. `eunoe cloud status` shows what is.")
        TEAM.write(here.home, replace(known, enrolled=tuple(each for each in known.enrolled if each != ours)))
        return ours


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
    """Find the team's project by the name given, else by repository, else by its local name."""

    def shares(grant: Grant, kind: str) -> bool:
        return any(each.startswith(kind) and each in aliases for each in grant.aliases)

    def paths(among: Sequence[str]) -> set[str]:  # an SSH alias or a mirror changes only the host
        return {each.partition("/")[2] for each in among if each.startswith("remote:")}

    kin = [each for each in grants if not projects.aliases_differ(list(each.aliases), aliases)]
    ways = [  # a fork or a template's copy shares a root commit, so that alone is not enough
        [each for each in grants if shares(each, "remote:")],
        [each for each in grants if shares(each, "root:") and (each in kin or paths(each.aliases) & paths(aliases))],
        [each for each in grants if each.name == name and (each in kin or shares(each, "root:"))],
    ]
    if wanted:
        ways = [[each for each in grants if each.name == projects.clean_name(wanted)]]
    found = next(filter(None, ways), [])
    if len(found) == 1:
        return found[0]
    if not grants:
        raise Invalid("You have no grant on any project. Ask the server's administrator for one.")
    yours = display.line(", ".join(each.name for each in grants), 400)
    if wanted:
        raise Invalid(f"You have no grant on a project called {display.line(wanted, 60)}. Yours are: {yours}.")
    raise Invalid(f"It is not clear which of the team's projects {name} is. Add --as NAME, with one of: {yours}.")
