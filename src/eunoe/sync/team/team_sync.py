"""Sync with the user's team: joining its server, running a cycle, checking its health, and leaving it."""

import os
import time
from contextlib import closing, suppress
from typing import NamedTuple

from msgspec.structs import replace

from eunoe.errors import Invalid
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace
from eunoe.store import announcements, faults, retractions
from eunoe.store.database import Database
from eunoe.sync import background
from eunoe.sync.engine import cycle
from eunoe.sync.engine.cycle import Remote, SyncResult
from eunoe.sync.git import git_sync
from eunoe.sync.git.git_sync import Failure
from eunoe.sync.protocol import server_url, wire
from eunoe.sync.protocol.wire import Grant
from eunoe.sync.team import membership, retract, team_status
from eunoe.sync.team.client import NoSuchRoute, TeamClient
from eunoe.sync.team.membership import Membership, Outcome
from eunoe.sync.team.transport import TeamTransport
from eunoe.system import clock
from eunoe.system.progress import Progress
from eunoe.text import display

_HANDSHAKE_TIMEOUT = 5  # seconds that a question waits for a busy server
_MAX_REFUSED = 20
_NOTHING = SyncResult(received=0, sent=0, conflicts=[], set_aside=0, too_new=0, notes=[])


class HealthReport(NamedTuple):
    """What `eunoe cloud health` shows."""

    url: str
    version: str
    milliseconds: int
    user: str
    grants: list[Grant]


def handshake(url: str, token: str) -> wire.Handshake:
    """Ask a server whose token this is, and what it grants."""
    with closing(TeamClient(url, token, _HANDSHAKE_TIMEOUT)) as caller:
        return caller.call(wire.HANDSHAKE, wire.ReadRequest({}), wire.Handshake)


def join(db: Database, url: str, token: str, in_background: bool | None = None) -> list[Grant]:
    """Save the server and token, if it accepts the token, and return the grants. A new server unenrols all projects."""
    url, token, home = server_url.validate(url), membership.parse_token(token), db.home
    found = handshake(url, token)
    with cycle.lock(home):
        if not (known := membership.read(home)) or known.url != url:
            _clear(db)  # first, so that no crash leaves the new token beside the old address
            known = Membership(url, found.user)
        membership.save_token(home, token)
        membership.save_outcome(home, Outcome({each.stream: each for each in found.grants}))
        in_background = known.background if in_background is None else in_background
        membership.write(home, replace(known, user=found.user, background=in_background))
    return found.grants


def set_background(home: str, in_background: bool) -> None:
    with cycle.lock(home):
        membership.write(home, replace(membership.require(home), background=in_background))


def leave(db: Database) -> None:
    """Forget the server and the token. Nothing is removed from the server, or from the store.

    Erasures go on waiting for that server. Leaving again, with no team, gives them up.
    """
    with cycle.lock(db.home):
        if not os.path.exists(os.path.join(db.home, membership.FILE)):
            retractions.clear(db)
        _clear(db)


def _clear(db: Database) -> None:
    membership.clear(db.home)
    with db.write():
        db.run("DELETE FROM channels WHERE name = ?", membership.NAME)


def health(home: str) -> HealthReport:
    """Check that the server answers and accepts the token."""
    url, token = membership.require(home).url, membership.read_token(home)
    with closing(TeamClient(url, "", 0)) as caller:
        start = time.monotonic()
        version = caller.server_version()
        took = round(1000 * (time.monotonic() - start))
    found = handshake(url, token)
    return HealthReport(url, version, took, found.user, found.grants)


def sync(here: Workspace, progress: Progress) -> SyncResult:
    """Run one cycle with the team server, deliver the waiting erasures, and record the outcome."""
    membership.require(home := here.home)
    with cycle.lock(home):
        team = _unenrol_merged(here.db)
        if not (team.enrolled or retract.due(here.db, team)):
            raise Invalid("No project is enrolled. Run `eunoe cloud enroll` in one.")
        last = membership.read_outcome(home)
        try:
            with closing(TeamClient(team.url, membership.read_token(home))) as caller:
                # First, so that no edit which still has the erased words is taken in as a conflict.
                taken_back = _retract(here.db, team, caller, _NOTHING).sent
                done = _exchange(here, team, caller, last, progress) if team.enrolled else _NOTHING
                done = _retract(here.db, team, caller, done._replace(sent=done.sent + taken_back))
                membership.save_outcome(home, replace(membership.read_outcome(home), failure=None))
                return done
        except Exception as error:
            with suppress(OSError):
                record_failure(home, error)
            raise
        finally:
            background.update_schedule(home)


def _retract(db: Database, team: Membership, caller: TeamClient, done: SyncResult) -> SyncResult:
    """Deliver the waiting erasures. A server that is too old for that does not hold up the rest of sync."""
    try:
        return done._replace(sent=done.sent + retract.send(db, team, caller))
    except NoSuchRoute as error:
        if not team.enrolled:
            raise
        return done._replace(notes=[*done.notes, f"The team can still read what you have erased. {error}"])


def _unenrol_merged(db: Database) -> Membership:
    """Unenrol projects that were merged into another, which the user has not agreed to share."""
    team = membership.require(db.home)
    if merged := [each for each in team.enrolled if team_status.is_merged(db, each)]:
        for each in merged:
            announcements.post(db.home, f"The team's {display.line(each.name, 60)} is {team_status.MERGED}.")
        team = replace(team, enrolled=tuple(each for each in team.enrolled if each not in merged))
        membership.write(db.home, team)
    return team


def _exchange(here: Workspace, team: Membership, caller: TeamClient, last: Outcome, progress: Progress) -> SyncResult:
    db = here.db
    leaving = {each.stream for each in team.enrolled if not projects.by_uid(db, each.project_uid)}
    transport = TeamTransport(db, caller, {each.stream for each in team.enrolled}, leaving)
    try:
        done = cycle.run(here, Remote(membership.NAME, team.address, team.audience, transport), progress)
    finally:
        refused = dict(list((last.refused | transport.refused).items())[-_MAX_REFUSED:])
        grants = last.grants if transport.grants is None else transport.grants
        membership.save_outcome(here.home, Outcome(grants, refused, last.failure))
    retractions.confirm(db, team.address, [(memory, "") for memory in transport.erased])
    if gone := set(filter(transport.is_writable, leaving)):
        membership.write(here.home, replace(team, enrolled=tuple(e for e in team.enrolled if e.stream not in gone)))
    stopped = [(each.name, team_status.obstacle(grants.get(each.stream))) for each in team.enrolled]
    notes = [f"{name} is {why}." for name, why in stopped if why]
    news = team_status.refusals(db, transport.refused)[:_MAX_REFUSED]
    notes += [f"The server did not take {display.line(each, 200)}" for each in news]
    return done._replace(sent=max(0, done.sent - transport.kept_back), notes=[*done.notes, *notes])


def record_failure(home: str, error: Exception) -> None:
    last = membership.read_outcome(home)
    times = 1 + (last.failure.times if last.failure else 0)
    membership.save_outcome(home, replace(last, failure=Failure(times, clock.now(), faults.cause(error))))
    if times == git_sync.FAILURES_BEFORE_FAULT:
        faults.record(home, "team", error)
