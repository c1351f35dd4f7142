"""Anchors in the store, and the last finding on each in each checkout."""

import json
import os
from typing import NamedTuple

from eunoe.anchors.records import Anchor, Origin, Verdict
from eunoe.store.database import Database

LOCK = "anchors.lock"

_COLUMNS = "kind, cites, path, line, name, fingerprint, was, commit_id, others"


class Finding(NamedTuple):
    anchor_id: int
    memory_id: int
    verdict: Verdict  # `unchecked` if there has been none
    stamps: str
    branch: str
    head: str
    tree: str


def findings(db: Database, root: str, memory_ids: list[int]) -> list[Finding]:
    rows = db.run(
        """SELECT a.id, a.memory_id, a.cites, a.kind, coalesce(f.state, 'unchecked'), coalesce(f.path, a.path),
                  coalesce(f.line, 0), coalesce(f.evidence, ''), f.stamps, f.branch, f.head, f.tree
           FROM json_each(?) wanted CROSS JOIN anchors a ON a.memory_id = wanted.value
           LEFT JOIN findings f ON f.anchor_id = a.id AND f.root = ? ORDER BY a.id""",
        json.dumps(memory_ids),
        root,
    )
    return [Finding(row[0], row[1], Verdict._make(row[2:8]), *row[8:]) for row in rows]


def record(db: Database, root: str, found: list[Finding]) -> None:
    """An anchor may have been renewed or erased meanwhile."""
    db.run_many(
        "INSERT OR REPLACE INTO findings SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10 FROM anchors WHERE id = ?1",
        [(each.anchor_id, root, *each.verdict[2:], *each[3:]) for each in found],
    )


def anchors(db: Database, memory_id: int) -> tuple[dict[int, Anchor], Origin]:
    rows = db.run(f"SELECT id, made_at, branch, worktree, {_COLUMNS} FROM anchors WHERE memory_id = ?", memory_id)
    return {row[0]: Anchor._make(row[4:]) for row in rows}, Origin(*rows[0][1:4]) if rows else Origin(0, "", "")


def replace(db: Database, memory_id: int, made: list[Anchor], origin: Origin) -> None:
    db.run("DELETE FROM anchors WHERE memory_id = ?", memory_id)
    db.run_many(
        f"INSERT INTO anchors (memory_id, made_at, branch, worktree, file_name, {_COLUMNS}) VALUES ({'?, ' * 13}?)",
        [(memory_id, *origin, each.path.rpartition("/")[2], *each) for each in made],
    )


def waiting(db: Database, memory_ids: list[int]) -> list[int]:
    sql = "SELECT m.id FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value WHERE NOT m.anchored"
    return db.column(sql, json.dumps(memory_ids))


def forget_removed_checkouts(db: Database) -> None:
    gone = [(root,) for root in db.column("SELECT DISTINCT root FROM findings") if not os.path.isdir(root)]
    db.run_many("DELETE FROM findings WHERE root = ?", gone)
