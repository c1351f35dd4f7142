"""How sync with the team stands, by what its last cycle left behind. The server is not asked."""

import json
from typing import NamedTuple

from eunoe.memories import kinds, projects
from eunoe.store.database import Database, marks
from eunoe.sync import membership
from eunoe.sync.membership import Enrolled
from eunoe.sync.remotes import Failure
from eunoe.sync.status import SetAside
from eunoe.sync.wire import Grant

_LISTED = 20
SHAREABLE = f"m.scope = 'project' AND m.type NOT IN ({marks(kinds.NEVER_SHARED)})"
_UNSENT = f"""SELECT count(DISTINCT c.subject) FROM changes c LEFT JOIN memories m ON m.uid = c.subject
              WHERE c.id > ? AND NOT c.held & ? AND c.author IS NULL
                AND (c.kind = 'tombstone' AND c.stream = ? AND c.subject != c.stream
                     OR c.kind = 'version' AND m.project_id = ? AND {SHAREABLE}
                        AND (m.created_at >= ? OR EXISTS (SELECT 1 FROM changes WHERE subject = m.uid AND held & ?)))"""


class Share(NamedTuple):
    project: str | None  # here; None once it has been erased
    team_project: str
    since_at: float | None  # older memories stay here
    unsent: int  # memories
    obstacle: str


class Status(NamedTuple):
    on: bool
    url: str | None = None
    user: str | None = None
    background: bool = False
    synced_at: float | None = None
    projects: tuple[Share, ...] = ()
    set_aside: int = 0
    too_new: int = 0
    examples: tuple[SetAside, ...] = ()
    refused: tuple[str, ...] = ()
    failure: Failure | None = None


def status(db: Database) -> Status:
    if not (team := membership.read(db.home)):
        return Status(on=False)
    last, sql = membership.outcome(db.home), "SELECT id, sent, synced_at, position FROM channels WHERE name = ?"
    id, sent, synced_at, position = db.row(sql, membership.NAME) or (0, 0, None, "")
    owed = json.loads(position or "{}").get("owed", ())
    total, too_new = db.row("SELECT count(*), coalesce(sum(is_newer), 0) FROM set_aside WHERE channel_id = ?", id)
    examples = db.run(f"SELECT source, cause FROM set_aside WHERE channel_id = ? AND NOT is_newer LIMIT {_LISTED}", id)

    def share(each: Enrolled) -> Share:
        project, bit = projects.with_uid(db, each.project_uid), 1 << id
        where = each.project_uid, project and project.id, *kinds.NEVER_SHARED, each.since, bit
        unsent = db.value(_UNSENT, 0 if each.stream in owed else sent, bit, *where)
        why = obstacle(last.grants.get(each.stream))
        return Share(project.name if project else None, each.name, each.since or None, unsent, why)

    return Status(
        on=True,
        url=team.url,
        user=team.user,
        background=team.background,
        synced_at=synced_at,
        projects=tuple(map(share, team.enrolled)),
        set_aside=total - too_new,
        too_new=too_new,
        examples=tuple(map(SetAside._make, examples)),
        refused=tuple(last.refused),
        failure=last.failure,
    )


def obstacle(grant: Grant | None) -> str:
    """What keeps a project from syncing both ways."""
    if not grant:
        return "not granted to you, so nothing is sent or received"
    if grant.is_paused:
        return "paused by an administrator, so changes wait here"
    return "" if grant.may_write else "read-only for you, so your changes stay here"
