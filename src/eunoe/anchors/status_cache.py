"""The cache of each anchor's last status in each checkout: the table `findings`."""

import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from eunoe.anchors.statuses import AnchorStatus
from eunoe.store.database import Database
from eunoe.system import file_signature

LOCK = "anchors.lock"
Signatures = Callable[[str], int]


class CachedStatus(NamedTuple):
    """An anchor's last status, with the state of the checkout that it was found in."""

    anchor_id: int
    memory_id: int
    status: AnchorStatus  # `unchecked` if it has never been checked
    signatures: str  # as JSON, of the files that were read
    branch: str
    head: str
    tree: str  # a digest of all that was uncommitted, if the status came from a search of the whole tree

    def has_same_files(self, signature: Signatures) -> bool:
        """Return whether the anchor has been checked, and no file that the check read has changed since."""
        if self.status.state == "unchecked":
            return False
        read = json.loads(self.signatures)
        return all(before == signature(path) != file_signature.UNSURE for path, before in read.items())


def signatures_under(root: str) -> Signatures:
    """Return a function that gives the signature of a path in a checkout, and reads each from disk only once."""
    return cache(lambda path: file_signature.of_path(os.path.join(root, path)))


def load(db: Database, root: str, memory_ids: list[int]) -> list[CachedStatus]:
    """Return the cached status of each anchor of some memories."""
    sql = """SELECT a.id, a.memory_id, a.cites, a.kind, coalesce(f.state, 'unchecked'), coalesce(f.path, a.path),
                    coalesce(f.line, 0), coalesce(f.evidence, ''), f.stamps, f.branch, f.head, f.tree
             FROM json_each(?) wanted CROSS JOIN anchors a ON a.memory_id = wanted.value
             LEFT JOIN findings f ON f.anchor_id = a.id AND f.root = ? ORDER BY a.id"""
    rows = db.run(sql, json.dumps(memory_ids), root)
    return [CachedStatus(row[0], row[1], AnchorStatus._make(row[2:8]), *row[8:]) for row in rows]


def load_grouped(db: Database, root: str, project_id: int) -> Iterator[tuple[CachedStatus, list[int]]]:
    """Yield a project's cached statuses with their memories' ids, as one for all that share a state and files."""
    sql = """SELECT json_group_array(a.memory_id), iif(a.kind = 'commit', a.kind, 'path'),
                    coalesce(f.state, 'unchecked'), f.stamps, f.branch, f.head, f.tree
             FROM anchors a CROSS JOIN memories m ON m.id = a.memory_id
             LEFT JOIN findings f ON f.anchor_id = a.id AND f.root = ?
             WHERE m.project_id = ? GROUP BY 2, 3, 4, 5, 6, 7"""
    for ids, kind, state, *rest in db.run(sql, root, project_id):
        yield CachedStatus(0, 0, AnchorStatus("", kind, state, "", 0, ""), *rest), json.loads(ids)


def store(db: Database, root: str, found: list[CachedStatus]) -> None:
    """Cache statuses, skipping any whose anchor has been renewed or erased meanwhile."""
    sql = "INSERT OR REPLACE INTO findings SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10 FROM anchors WHERE id = ?1"
    db.run_many(sql, [(each.anchor_id, root, *each.status[2:], *each[3:]) for each in found])


def pending_among(db: Database, memory_ids: list[int]) -> list[int]:
    """Return those of the memories that are still to be anchored."""
    sql = "SELECT m.id FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value WHERE NOT m.anchored"
    return db.column(sql, json.dumps(memory_ids))


def prune(db: Database) -> None:
    """Delete the cached anchor statuses of checkouts that are no longer on disk."""
    gone = [(root,) for root in db.column("SELECT DISTINCT root FROM findings") if not os.path.isdir(root)]
    db.run_many("DELETE FROM findings WHERE root = ?", gone)
