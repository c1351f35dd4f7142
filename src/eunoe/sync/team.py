"""Sync with the user's team: joining its server, running a cycle, checking its health, and leaving it."""

import os
import time
from contextlib import closing, suppress
from typing import NamedTuple

from msgspec.structs import replace

from eunoe import clock
from eunoe.errors import Invalid
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress
from eunoe.store import announcements, faults, retractions
from eunoe.store.database import Database
from eunoe.sync import addresses, background, cycle, membership, remotes, retracting, standing, wire
from eunoe.sync.calling import Caller, NoSuchRoute
from eunoe.sync.cycle import Remote, Synced
from eunoe.sync.membership import Membership, Outcome
from eunoe.sync.remotes import Failure
from eunoe.sync.server import TeamRemote
from eunoe.sync.wire import Grant
from eunoe.text import display

_HANDSHAKE_TIMEOUT = 5  # seconds that a question waits for a busy server
_MAX_REFUSED = 20
_NOTHING = Synced(received=0, sent=0, conflicts=[], set_aside=0, too_new=0, notes=[])


class Health(NamedTuple):
    """What `eunoe cloud health` shows."""

    url: str
    version: str
    milliseconds: int
    user: str
    grants: list[Grant]


def ask(url: str, token: str) -> wire.Standing:
    """Ask a server whose token this is, and what it grants."""
    with closing(Caller(url, token, _HANDSHAKE_TIMEOUT)) as caller:
        return caller.call(wire.STANDING, wire.Ask({}), wire.Standing)


def join(db: Database, url: str, token: str, in_background: bool | None = None) -> list[Grant]:
    """Save the server and token, if it accepts the token, and return the grants. A new server unenrols all projects."""
    url, token, home = addresses.checked(url), membership.as_token(token), db.home
    found = ask(url, token)
    with cycle.held(home):
        if not (known := membership.read(home)) or known.url != url:
            _clear(db)  # first, so that no crash leaves the new token beside the old address
            known = Membership(url, found.user)
        membership.keep_token(home, token)
        membership.note(home, Outcome({each.stream: each for each in found.grants}))
        in_background = known.background if in_background is None else in_background
        membership.write(home, replace(known, user=found.user, background=in_background))
    return found.grants


def run_by_itself(home: str, in_background: bool) -> None:
    with cycle.held(home):
        membership.write(home, replace(membership.require(home), background=in_background))


def leave(db: Database) -> None:
    """Forget the server and the token. Nothing is removed from the server, or from the store.

    Erasures go on waiting for that server. Leaving again, with no team, gives them up.
    """
    with cycle.held(db.home):
        if not os.path.exists(os.path.join(db.home, membership.FILE)):
            retractions.give_up(db)
        _clear(db)


def _clear(db: Database) -> None:
    membership.clear(db.home)
    with db.write():
        db.run("DELETE FROM channels WHERE name = ?", membership.NAME)


def health(home: str) -> Health:
    """Check that the server answers and accepts the token."""
    url, token = membership.require(home).url, membership.token(home)
    with closing(Caller(url, "", 0)) as caller:
        start = time.monotonic()
        version = caller.server_version()
        took = round(1000 * (time.monotonic() - start))
    found = ask(url, token)
    return Health(url, version, took, found.user, found.grants)


def sync(here: Workspace, progress: Progress) -> Synced:
    """Run one cycle with the team server, deliver the waiting erasures, and record the outcome."""
    membership.require(home := here.home)
    with cycle.held(home):
        team = _unenrol_merged(here.db)
        if not (team.enrolled or retracting.due(here.db, team)):
            raise Invalid("No project is enrolled. Run `eunoe cloud enroll` in one.")
        last = membership.outcome(home)
        try:
            with closing(Caller(team.url, membership.token(home))) as caller:
                # First, so that no edit which still has the erased words is taken in as a conflict.
                taken_back = _retract(here.db, team, caller, _NOTHING).sent
                done = _exchange(here, team, caller, last, progress) if team.enrolled else _NOTHING
                done = _retract(here.db, team, caller, done._replace(sent=done.sent + taken_back))
                membership.note(home, replace(membership.outcome(home), failure=None))
                return done
        except Exception as error:
            with suppress(OSError):
                note_failure(home, error)
            raise
        finally:
            background.arrange(home)


def _retract(db: Database, team: Membership, caller: Caller, done: Synced) -> Synced:
    """Deliver the waiting erasures. A server that is too old for that does not hold up the rest of sync."""
    try:
        return done._replace(sent=done.sent + retracting.send(db, team, caller))
    except NoSuchRoute as error:
        if not team.enrolled:
            raise
        return done._replace(notes=[*done.notes, f"The team can still read what you have erased. {error}"])


def _unenrol_merged(db: Database) -> Membership:
    """Unenrol projects that were merged into another, which the user has not agreed to share."""
    team = membership.require(db.home)
    if merged := [each for each in team.enrolled if standing.is_merged(db, each)]:
        for each in merged:
            announcements.post(db.home, f"The team's {display.line(each.name, 60)} is {standing.MERGED}.")
        team = replace(team, enrolled=tuple(each for each in team.enrolled if each not in merged))
        membership.write(db.home, team)
    return team


def _exchange(here: Workspace, team: Membership, caller: Caller, last: Outcome, progress: Progress) -> Synced:
    db = here.db
    leaving = {each.stream for each in team.enrolled if not projects.with_uid(db, each.project_uid)}
    transport = TeamRemote(db, caller, {each.stream for each in team.enrolled}, leaving)
    try:
        done = cycle.run(here, Remote(membership.NAME, team.address, team.audience, transport), progress)
    finally:
        refused = dict(list((last.refused | transport.refused).items())[-_MAX_REFUSED:])
        grants = last.grants if transport.grants is None else transport.grants
        membership.note(here.home, Outcome(grants, refused, last.failure))
    retractions.confirm(db, team.address, [(memory, "") for memory in transport.erased])
    if gone := set(filter(transport.is_writable, leaving)):
        membership.write(here.home, replace(team, enrolled=tuple(e for e in team.enrolled if e.stream not in gone)))
    stopped = [(each.name, standing.obstacle(grants.get(each.stream))) for each in team.enrolled]
    notes = [f"{name} is {why}." for name, why in stopped if why]
    news = standing.refusals(db, transport.refused)[:_MAX_REFUSED]
    notes += [f"The server did not take {display.line(each, 200)}" for each in news]
    return done._replace(sent=max(0, done.sent - transport.kept_back), notes=[*done.notes, *notes])


def note_failure(home: str, error: Exception) -> None:
    last = membership.outcome(home)
    times = 1 + (last.failure.times if last.failure else 0)
    membership.note(home, replace(last, failure=Failure(times, clock.now(), faults.cause(error))))
    if times == remotes.LASTING:
        faults.record(home, "team", error)
