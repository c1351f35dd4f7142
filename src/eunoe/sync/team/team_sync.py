"""Sync with the user's team: joining its server, running a cycle, delivering erasures, and leaving it."""

import os
import time
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from eunoe.errors import Invalid
from eunoe.memories import kinds, projects
from eunoe.memories.workspace import Workspace
from eunoe.store import announcements, retractions
from eunoe.store.database import Database
from eunoe.sync.engine import cycle, sync_lock
from eunoe.sync.engine.channel import Enrolment, Team
from eunoe.sync.engine.cycle import Remote, SyncResult
from eunoe.sync.protocol import records, server_url, wire
from eunoe.sync.protocol.records import FORMAT, Tombstone, Version
from eunoe.sync.protocol.transport import paginate
from eunoe.sync.protocol.wire import Grant
from eunoe.sync.remotes import TEAM, TOKEN_FILE, TeamConfig, update_schedule
from eunoe.sync.team import team_status
from eunoe.sync.team.client import NoSuchRoute, TeamClient, parse_token, read_token
from eunoe.sync.team.team_status import Outcome, read_outcome, save_outcome
from eunoe.sync.team.transport import TeamTransport
from eunoe.system import disk
from eunoe.system.progress import Progress
from eunoe.text import display, excision

_HANDSHAKE_TIMEOUT = 5  # seconds of retrying a busy server
_MAX_REFUSED = 20
_NOTHING = SyncResult(received=0, sent=0, conflicts=[], set_aside=0, too_new=0, notes=[])


class HealthReport(NamedTuple):
    """The result of checking a team server, as `eunoe cloud health` shows it."""

    url: str
    version: str
    milliseconds: int
    user: str
    grants: list[Grant]


def handshake(url: str, token: str) -> wire.Handshake:
    """Ask a server whose token this is, and what it grants."""
    with closing(TeamClient(url, token, _HANDSHAKE_TIMEOUT)) as client:
        return client.call(wire.HANDSHAKE, wire.ReadRequest({}), wire.Handshake)


def join(db: Database, url: str, token: str, in_background: bool | None = None) -> list[Grant]:
    """Save a team server's URL and token if it accepts them, and return the grants. A new URL unenrols everything."""
    url, token, home = server_url.validate(url), parse_token(token), db.home
    found = handshake(url, token)
    with sync_lock.hold(home):
        if not (team := TEAM.read(home)) or team.url != url:
            TEAM.remove(db)  # first, so that no crash leaves the new token beside the old address
            team = TeamConfig(url, found.user)
        disk.write(os.path.join(home, TOKEN_FILE), token + "\n", durable=True)
        TEAM.backoff.clear(home)
        save_outcome(home, Outcome({each.stream: each for each in found.grants}))
        in_background = team.background if in_background is None else in_background
        TEAM.write(home, replace(team, user=found.user, background=in_background))
    return found.grants


def set_background(home: str, in_background: bool) -> None:
    with sync_lock.hold(home):
        TEAM.write(home, replace(TEAM.require(home), background=in_background))


def leave(db: Database) -> None:
    """Leave the team, deleting its config, token and sync position. With no team, drop the unsent erasures."""
    with sync_lock.hold(db.home):
        if not os.path.exists(TEAM.path(db.home)):
            retractions.clear(db)
        TEAM.remove(db)


def health(home: str) -> HealthReport:
    """Check that the team server answers and accepts the token, and report its version and the user's grants."""
    url, token = TEAM.require(home).url, read_token(home)
    with closing(TeamClient(url, "", 0)) as client:
        start = time.monotonic()
        version = client.server_version()
        took = round(1000 * (time.monotonic() - start))
    found = handshake(url, token)
    return HealthReport(url, version, took, found.user, found.grants)


def sync(here: Workspace, progress: Progress) -> SyncResult:
    """Sync the enrolled projects with the team server and deliver waiting erasures. Raise if there are neither."""
    db, home = here.db, here.home
    TEAM.require(home)  # before waiting for the lock
    with sync_lock.hold(home):
        team = _unenrol_merged(db)
        if not (team.enrolled or team.due_erasures(db)):
            raise Invalid("No project is enrolled. Run `eunoe cloud enroll` in one.")
        try:
            with TEAM.recording_outcome(home), closing(TeamClient(team.url, read_token(home))) as client:
                # Erasures go first, so that no edit which still has the erased words is taken in as a conflict.
                retracted, _ = _retract(db, team, client)
                done = _exchange(here, team, client, progress) if team.enrolled else _NOTHING
                retracted_later, notes = _retract(db, team, client)
                save_outcome(home, replace(read_outcome(home), failure=None))  # one that version 0.1.0 recorded
                return done._replace(sent=done.sent + retracted + retracted_later, notes=done.notes + notes)
        finally:
            update_schedule(home)


def _unenrol_merged(db: Database) -> TeamConfig:
    """Unenrol the projects that were merged into another, tell the user so, and return the team's config."""
    team = TEAM.require(db.home)
    if merged := [each for each in team.enrolled if team_status.is_merged(db, each)]:
        for each in merged:
            announcements.post(db.home, f"The team's {display.line(each.name, 60)} is {team_status.MERGED}.")
        team = replace(team, enrolled=tuple(each for each in team.enrolled if each not in merged))
        TEAM.write(db.home, team)
    return team


def _exchange(here: Workspace, team: TeamConfig, client: TeamClient, progress: Progress) -> SyncResult:
    """Run a sync cycle for the enrolled projects, save the grants and refusals, and unenrol erased projects."""
    db, last = here.db, read_outcome(here.home)
    audience = Team(tuple(Enrolment(each.project_uid, each.stream, each.since) for each in team.enrolled))
    leaving = {each.stream for each in team.enrolled if not projects.by_uid(db, each.project_uid)}
    transport = TeamTransport(db, client, {each.stream for each in team.enrolled}, leaving)
    try:
        done = cycle.run(here, Remote(TEAM.name, team.address, audience, transport), progress)
    finally:
        refused = dict(list((last.refused | transport.refused).items())[-_MAX_REFUSED:])
        grants = last.grants if transport.grants is None else transport.grants
        save_outcome(here.home, Outcome(grants, refused))
    retractions.confirm(db, team.address, [(memory, "") for memory in transport.erased])
    if gone := set(filter(transport.is_writable, leaving)):
        TEAM.write(here.home, replace(team, enrolled=tuple(e for e in team.enrolled if e.stream not in gone)))
    obstacles = [(each.name, team_status.obstacle(grants.get(each.stream))) for each in team.enrolled]
    notes = [f"{name} is {why}." for name, why in obstacles if why]
    refusals = team_status.refusals(db, transport.refused)[:_MAX_REFUSED]
    notes += [f"The server did not take {display.line(each, 200)}" for each in refusals]
    return done._replace(sent=max(0, done.sent - transport.undelivered), notes=[*done.notes, *notes])


def _retract(db: Database, team: TeamConfig, client: TeamClient) -> tuple[int, list[str]]:
    """Send the waiting erasures to the server. Return their number, and a warning if it is too old to take them."""
    waiting = list(dict.fromkeys((each.memory_uid, each.version_uid) for each in team.due_erasures(db)))
    lines = ((each, _retraction_line(db, team, *each)) for each in waiting)
    try:
        for page in paginate(lines, lambda each: len(each[1]), wire.PAGE_BYTES, wire.PAGE_RECORDS):
            client.call(wire.RETRACT, wire.RetractRequest([line for _, line in page]), type(None))
            retractions.confirm(db, team.address, [uids for uids, _ in page])
    except NoSuchRoute as error:
        if not team.enrolled:  # there is no cycle to go on with
            raise
        return 0, [f"The team can still read what you have erased. {error}"]
    return len(waiting), []


def _retraction_line(db: Database, team: TeamConfig, memory: str, version: str) -> bytes:
    """Encode a memory's tombstone or, given a `version`, its shortened text: blank if the team never had it."""
    if not version:
        return records.encode(Tombstone(format=FORMAT, memory=memory))
    sql = "SELECT title, content FROM versions JOIN recipients ON version_id = id WHERE uid = ? AND recipient = ?"
    title, content = db.row(sql, version, team.address) or excision.BLANK
    # The server reads only the uids and the text.
    record = Version(
        format=FORMAT, memory=memory, uid=version, title=title, content=content, action="edited", origin="user",
        project_uid=memory, scope="project", type=kinds.DEFAULT_TYPE, at=0, created_at=0, updated_at=0,
    )  # fmt: skip
    return records.encode(record)
