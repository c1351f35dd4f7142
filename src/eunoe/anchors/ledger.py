"""The last finding on each anchor in each checkout."""

import json
import os
from typing import NamedTuple

from eunoe.anchors.records import Verdict
from eunoe.store.database import Database

LOCK = "anchors.lock"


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


def alike(db: Database, root: str, project_id: int) -> list[tuple[Finding, list[int]]]:
    """One finding for all those of a project that stand or fall together, with their memories.

    Of their kinds, only a commit makes a difference.
    """
    rows = db.run(
        """SELECT json_group_array(a.memory_id), iif(a.kind = 'commit', a.kind, 'path'),
                  coalesce(f.state, 'unchecked'), f.stamps, f.branch, f.head, f.tree
           FROM anchors a CROSS JOIN memories m ON m.id = a.memory_id
           LEFT JOIN findings f ON f.anchor_id = a.id AND f.root = ?
           WHERE m.project_id = ? GROUP BY 2, 3, 4, 5, 6, 7""",
        root,
        project_id,
    )
    return [
        (Finding(0, 0, Verdict("", kind, state, "", 0, ""), *rest), json.loads(ids)) for ids, kind, state, *rest in rows
    ]


def record(db: Database, root: str, found: list[Finding]) -> None:
    """An anchor may have been renewed or erased meanwhile."""
    db.run_many(
        "INSERT OR REPLACE INTO findings SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10 FROM anchors WHERE id = ?1",
        [(each.anchor_id, root, *each.verdict[2:], *each[3:]) for each in found],
    )


def waiting(db: Database, memory_ids: list[int]) -> list[int]:
    sql = "SELECT m.id FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value WHERE NOT m.anchored"
    return db.column(sql, json.dumps(memory_ids))


def forget_removed_checkouts(db: Database) -> None:
    gone = [(root,) for root in db.column("SELECT DISTINCT root FROM findings") if not os.path.isdir(root)]
    db.run_many("DELETE FROM findings WHERE root = ?", gone)
