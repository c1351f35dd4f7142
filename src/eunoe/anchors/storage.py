"""Loading and storing anchors. A hook whose cached statuses are current does not import this."""

from typing import NamedTuple

from eunoe.anchors.statuses import Kind
from eunoe.store.database import Database

NEVER_SEEN = "never seen"  # the name of a path that was not there even then

_COLUMNS = "kind, cites, path, line, name, fingerprint, was, commit_id, others"


class Anchor(NamedTuple):
    """The code that a memory cites, as it was when the memory was written. All of it has been redacted."""

    kind: Kind
    cites: str  # in the memory's own words
    path: str
    line: int = 0
    name: str = ""  # a definition's full name, or what is looked for in the text
    fingerprint: str = ""
    was: str = ""  # its source or its value
    commit: str = ""  # the commit that the checkout was on
    others: str = ""  # a line each: further cited files with that text, or definitions that were just like it


class Origin(NamedTuple):
    """When and where anchors were made."""

    at: float
    branch: str
    worktree: str


def load(db: Database, memory_id: int) -> tuple[dict[int, Anchor], Origin]:
    """Return a memory's anchors by id, and when and where they were made."""
    rows = db.run(f"SELECT id, made_at, branch, worktree, {_COLUMNS} FROM anchors WHERE memory_id = ?", memory_id)
    return {row[0]: Anchor._make(row[4:]) for row in rows}, Origin(*rows[0][1:4]) if rows else Origin(0, "", "")


def replace(db: Database, memory_id: int, made: list[Anchor], origin: Origin) -> None:
    db.run("DELETE FROM anchors WHERE memory_id = ?", memory_id)
    sql = f"INSERT INTO anchors (memory_id, made_at, branch, worktree, file_name, {_COLUMNS}) VALUES ({'?, ' * 13}?)"
    db.run_many(sql, [(memory_id, *origin, each.path.rpartition("/")[2], *each) for each in made])
