"""The status of team sync, from what its last cycle stored. The server is not contacted."""

import json
import os
from typing import NamedTuple

import msgspec

from eunoe.memories import kinds, projects
from eunoe.store import retractions
from eunoe.store.database import Database
from eunoe.sync.engine.channel import SetAside, read_progress
from eunoe.sync.protocol.wire import Grant
from eunoe.sync.remotes import OUTCOME_FILE, TEAM, EnrolledProject, TeamConfig
from eunoe.sync.team import private_memories
from eunoe.sync.team.private_memories import IS_PRIVATE, SHAREABLE
from eunoe.system import disk
from eunoe.system.jobs import Failure
from eunoe.text import display

MERGED = "no longer shared from here, since its project was merged into another. `eunoe cloud enroll` shares that one"
_UNSENT = f"""SELECT count(DISTINCT c.subject) FROM changes c LEFT JOIN memories m ON m.uid = c.subject
              WHERE c.id > ? AND NOT c.held & ? AND c.author IS NULL
                AND (c.kind = 'tombstone' AND c.stream = ? AND c.subject != c.stream
                     OR c.kind = 'version' AND m.project_id = ? AND {SHAREABLE} AND NOT {IS_PRIVATE}
                        AND (m.created_at >= ? OR EXISTS (SELECT 1 FROM changes WHERE subject = m.uid AND held & ?)))"""


class Outcome(msgspec.Struct):
    """What the last sync learned from the team server: the user's grants, and the records that it refused."""

    grants: dict[str, Grant] = {}  # by stream
    refused: dict[str, str] = {}  # why, by the uid of a version
    failure: Failure | None = None  # written only by version 0.1.0


class ProjectStatus(NamedTuple):
    """The status of one enrolled project."""

    project: str | None  # its local name; None once it has been erased
    team_project: str
    since_at: float | None  # older memories stay here
    unsent: int  # memories
    obstacle: str
    private: int  # memories that wait for their author to share them


class PendingErasures(NamedTuple):
    """A count of erased memories that a team can still read, and the step that would erase them there."""

    memories: int
    step: str  # that takes them back

    def describe(self) -> str:
        return f"A team can still read {display.count(self.memories, 'erased memory')}."


class TeamStatus(NamedTuple):
    """The state of team sync, as `eunoe cloud status` shows it."""

    on: bool
    url: str | None = None
    user: str | None = None
    background: bool = False
    synced_at: float | None = None
    projects: tuple[ProjectStatus, ...] = ()
    set_aside: int = 0
    too_new: int = 0
    examples: tuple[SetAside, ...] = ()
    refused: tuple[str, ...] = ()
    failure: Failure | None = None
    erasures_waiting: tuple[PendingErasures, ...] = ()


def read(db: Database) -> TeamStatus:
    """Return the status of team sync, without contacting the server."""
    if not (team := TEAM.read(db.home)):
        return TeamStatus(on=False, erasures_waiting=_pending_erasures(db, team))
    last, progress = read_outcome(db.home), read_progress(db, TEAM.name)
    owed = json.loads(progress.position or "{}").get("owed", ())

    def project_status(each: EnrolledProject) -> ProjectStatus:
        project = projects.by_uid(db, each.project_uid)
        where = each.project_uid, project and project.id, *kinds.NEVER_SHARED, each.since, progress.bit
        unsent = db.value(_UNSENT, 0 if each.stream in owed else progress.sent, progress.bit, *where)
        unsent, why = (0, MERGED) if is_merged(db, each) else (unsent, obstacle(last.grants.get(each.stream)))
        private = len(private_memories.private_ids(db, project.id)) if project else 0
        return ProjectStatus(project.name if project else None, each.name, each.since or None, unsent, why, private)

    return TeamStatus(
        on=True,
        url=team.url,
        user=team.user,
        background=team.background,
        synced_at=progress.synced_at,
        projects=tuple(map(project_status, team.enrolled)),
        set_aside=progress.set_aside,
        too_new=progress.too_new,
        examples=progress.examples,
        refused=refusals(db, last.refused),
        failure=TEAM.backoff.failure(db.home) or last.failure,
        erasures_waiting=_pending_erasures(db, team),
    )


def _pending_erasures(db: Database, team: TeamConfig | None) -> tuple[PendingErasures, ...]:
    """Count the erasures that no team server has confirmed yet, by the step that would deliver them."""
    by_step = dict[str, set[str]]()
    for recipient, memory, _ in retractions.pending(db):
        user, _, url = recipient.rpartition(" ")
        if team and recipient in (team.address, retractions.UNKNOWN_TEAM):
            step = "Run `eunoe cloud sync`."
        elif url:
            step = f"Join as {user} again with `eunoe cloud config {url}`, and run `eunoe cloud sync`."
        else:
            step = "Join the team again with `eunoe cloud config URL`, and run `eunoe cloud sync`."
        if not team:
            step += " If its server is gone, `eunoe cloud config --clear` gives that up."
        by_step.setdefault(step, set()).add(memory)
    return tuple(PendingErasures(len(memories), step) for step, memories in by_step.items())


def read_outcome(home: str) -> Outcome:
    try:
        return msgspec.json.decode(disk.read(os.path.join(home, OUTCOME_FILE)), type=Outcome)
    except msgspec.DecodeError:
        return Outcome()


def save_outcome(home: str, outcome: Outcome) -> None:
    disk.write(os.path.join(home, OUTCOME_FILE), msgspec.json.encode(outcome).decode())


def is_merged(db: Database, enrolled: EnrolledProject) -> bool:
    """Return whether an enrolled project has been merged into another."""
    project = projects.by_uid(db, enrolled.project_uid)
    return bool(project and project.uid != enrolled.project_uid)


def refusals(db: Database, causes: dict[str, str]) -> tuple[str, ...]:
    """Return "#ID: cause" for each memory that the server refused, unless it has been edited or deleted since."""
    sql = """SELECT m.id FROM versions v JOIN memories m ON m.id = v.memory_id AND m.version_id = v.id
             WHERE v.uid = ?1 AND deleted_at IS NULL UNION SELECT id FROM memories WHERE uid = ?1"""
    return tuple(f"#{id}: {cause}" for uid, cause in causes.items() if (id := db.value(sql, uid)))


def obstacle(grant: Grant | None) -> str:
    """Describe what keeps a project with this grant from syncing both ways, or return "" if nothing does."""
    if not grant:
        return "not granted to you, so nothing is sent or received"
    if grant.is_paused:
        return "paused by an administrator, so changes wait here"
    return "" if grant.may_write else "read-only for you, so your changes stay here"
