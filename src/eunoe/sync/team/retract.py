"""Delivering the user's erasures to the team server, whatever is enrolled or granted today."""

from eunoe.memories import kinds
from eunoe.store import retractions
from eunoe.store.database import Database
from eunoe.store.retractions import Retraction
from eunoe.sync.protocol import records, wire
from eunoe.sync.protocol.records import FORMAT, Tombstone, Version
from eunoe.sync.protocol.transport import paginate
from eunoe.sync.team.client import TeamClient
from eunoe.sync.team.membership import Membership
from eunoe.text import excision


def due(db: Database, team: Membership) -> list[Retraction]:
    """Return the waiting erasures that this membership can deliver."""
    return [each for each in retractions.pending(db) if each.recipient in (team.address, retractions.UNKNOWN_TEAM)]


def send(db: Database, team: Membership, caller: TeamClient) -> int:
    """Deliver the waiting erasures, and return how many there were."""
    waiting = list(dict.fromkeys((each.memory_uid, each.version_uid) for each in due(db, team)))
    lines = ((each, _line(db, team, *each)) for each in waiting)
    for page in paginate(lines, lambda each: len(each[1]), wire.PAGE_BYTES, wire.PAGE_RECORDS):
        caller.call(wire.RETRACT, wire.RetractRequest([line for _, line in page]), type(None))
        retractions.confirm(db, team.address, [uids for uids, _ in page])
    return len(waiting)


def _line(db: Database, team: Membership, memory: str, version: str) -> bytes:
    """Encode one erasure. A version's remaining text goes only to a server that has had it; another gets it blank."""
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
