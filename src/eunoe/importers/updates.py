"""What an import does about a memory that the store already has."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from eunoe.importers.preparing import version_uid
from eunoe.memories import archive
from eunoe.memories.write import Draft
from eunoe.store.database import Database


class Change(NamedTuple):
    kind: Literal["none", "continues", "follows", "loses"]
    versions: list[archive.Version]  # to append


class _Stored(NamedTuple):
    uid: str
    action: str
    origin: str
    created_at: float
    project_uid: str | None
    deleted: int
    title: str
    content: str
    type: str
    scope: str
    topic_key: str | None


def compare(db: Database, id: int, memory: archive.Memory) -> Change:
    """The later text wins, and both stay in its history. What was deleted here stays deleted."""
    sql = f"SELECT {', '.join(_Stored._fields)} FROM versions WHERE memory_id = ?1"
    current_last = "ORDER BY id = (SELECT version_id FROM memories WHERE id = ?1), id"
    history = list(map(_Stored._make, db.run(f"{sql} {current_last}", id)))
    ours, theirs, uids = history[-1], memory.versions[-1], [version.uid for version in memory.versions]
    if ours.uid in uids:
        later = memory.versions[uids.index(ours.uid) + 1 :]
        later = [each for each in later if all(each.uid != known.uid for known in history)]  # sync may have brought it
        return Change("continues" if later else "none", later)
    state = theirs.title, theirs.content, theirs.deleted
    if ours.deleted or (ours.title, ours.content, ours.deleted) == state:
        return Change("none", [])
    if any((each.title, each.content, each.deleted) == state for each in history):
        # An older copy of the source, unless the source itself has gone back to that text.
        is_untouched = ours.origin == "import" and ours.action in ("saved", "edited")
        if not (is_untouched and theirs.created_at > ours.created_at):
            return Change("none", [])
    elif theirs.created_at < db.value("SELECT updated_at FROM memories WHERE id = ?", id):
        return Change("loses", [])
    draft = Draft(theirs.title, theirs.content, ours.type, ours.scope, ours.topic_key)  # it stays where it was filed
    version = replace(
        theirs,
        uid=version_uid(ours.uid, draft, theirs.deleted),
        parents=ours.uid,
        action="deleted" if theirs.deleted else "edited",
        project_uid=ours.project_uid,
        **draft._asdict(),
    )
    return Change("follows", [version])
