"""The queue of erasures that a team server has yet to confirm. Every team that was sent the text is told."""

import json
from collections.abc import Collection
from typing import NamedTuple

from eunoe.store import changes
from eunoe.store.database import AMONG, Database

UNKNOWN_TEAM = ""  # the recipient of what may have been sent before recipients were recorded

_SENT_TO_A_TEAM = f"""FROM memories m CROSS JOIN versions v ON v.memory_id = m.id
                      CROSS JOIN recipients r ON r.version_id = v.id
                      WHERE v.origin != 'teammate' AND r.recipient != '{changes.OWN}'"""
_BEGUN_HERE = "(SELECT origin FROM versions WHERE memory_id = m.id ORDER BY id LIMIT 1) != 'teammate'"


class Retraction(NamedTuple):
    """An erasure that one team server has yet to confirm."""

    recipient: str
    memory_uid: str
    version_uid: str  # "" for the whole memory


def sent_to_a_team(db: Database, memory_uids: Collection[str]) -> list[int]:
    """Return the ids of those of these memories that have a version by the user which was sent to a team."""
    return db.column(f"SELECT DISTINCT m.id {_SENT_TO_A_TEAM} AND m.uid {AMONG}", json.dumps(list(memory_uids)))


def begun_by_teammates(db: Database, memory_uids: Collection[str]) -> list[int]:
    """Return the ids of those of these memories whose first version is a teammate's."""
    sql = f"SELECT id FROM memories m WHERE uid {AMONG} AND NOT {_BEGUN_HERE}"
    return db.column(sql, json.dumps(list(memory_uids)))


def add_memories(db: Database, uids: Collection[str], *, only_begun_here: bool = False) -> None:
    """Queue the erasure of memories for each team that was sent them. `only_begun_here` skips teammates' own."""
    sql = f"INSERT OR IGNORE INTO retractions SELECT r.recipient, m.uid, '' {_SENT_TO_A_TEAM} AND m.uid {AMONG}"
    with db.write():
        db.run(f"{sql} AND {_BEGUN_HERE}" if only_begun_here else sql, json.dumps(list(uids)))


def add_version(db: Database, memory_id: int, version_id: int) -> None:
    """Queue the erasure of one version's text for each team that was sent it."""
    sql = f"INSERT OR IGNORE INTO retractions SELECT r.recipient, m.uid, v.uid {_SENT_TO_A_TEAM}"
    db.run(f"{sql} AND m.id = ? AND v.id = ?", memory_id, version_id)


def carry_over(old: Database, new: Database) -> None:
    """Copy the pending team erasures, and who was sent each version, to the restored store that replaces this one."""
    sent = old.run("SELECT recipient, uid FROM recipients JOIN versions ON id = version_id")
    with new.write():
        new.run_many("INSERT OR IGNORE INTO recipients SELECT id, ? FROM versions WHERE uid = ?", sent)
        new.run_many("INSERT OR IGNORE INTO retractions VALUES (?, ?, ?)", pending(old))


def pending(db: Database) -> list[Retraction]:
    return [Retraction(*row) for row in db.run("SELECT recipient, memory_uid, version_uid FROM retractions")]


def has_pending(db: Database, memory_uids: Collection[str]) -> bool:
    return bool(db.value(f"SELECT 1 FROM retractions WHERE memory_uid {AMONG}", json.dumps(list(memory_uids))))


def confirm(db: Database, recipient: str, erased: Collection[tuple[str, str]]) -> None:
    """Remove from the queue the erasures that a team server has confirmed, each as (memory uid, version uid)."""
    sql = "DELETE FROM retractions WHERE recipient IN (?, ?) AND memory_uid = ? AND version_uid = ?"
    if erased:
        with db.write():
            db.run_many(sql, [(recipient, UNKNOWN_TEAM, *each) for each in erased])


def clear(db: Database) -> None:
    """Drop all pending team erasures, as when the team's server is gone."""
    with db.write():
        db.run("DELETE FROM retractions")
