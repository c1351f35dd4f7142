"""Private memories, which a trigger or reflection took from a prompt: listing them, and sharing them with the team."""

from collections.abc import Sequence

from eunoe.errors import Invalid
from eunoe.memories import kinds, permissions, read, write
from eunoe.memories.permissions import require_changeable
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.store import changes
from eunoe.store.database import Database, placeholders

SHAREABLE = f"m.scope = 'project' AND m.type NOT IN ({placeholders(kinds.NEVER_SHARED)})"
IS_PRIVATE = "EXISTS (SELECT 1 FROM versions WHERE memory_id = m.id AND private AND id = m.version_id)"


def private_ids(db: Database, project_id: int | None) -> list[int]:
    """Return the ids of a project's private memories, which no team gets until they are shared, newest first."""
    sql = f"""SELECT m.id FROM versions v CROSS JOIN memories m ON m.id = v.memory_id AND m.version_id = v.id
              WHERE v.private AND m.project_id = ? AND m.deleted_at IS NULL AND {SHAREABLE} ORDER BY m.id DESC"""
    return db.column(sql, project_id, *kinds.NEVER_SHARED)


def share(here: Workspace, ids: Sequence[int]) -> list[Memory]:
    """Mark memories as shared with their project's team, although they are private or older than the enrolment."""
    permissions.require_user(here, "share a memory with the team")
    with here.db.write():
        for id in dict.fromkeys(ids):
            memory = require_changeable(here, id)
            if write.stream_of(here.db, id) == changes.OWN:
                what = f"a {memory.type.replace('_', ' ')}" if memory.scope == "project" else memory.scope
                step = f"`eunoe edit {id}` changes its scope and its type."
                raise Invalid(f"#{id} is {what}, and such memories never go to a team. {step}")
            write.share(here, memory)
        return read.get_many(here.db, dict.fromkeys(ids))
