"""Delivering the user's erasures to the team server, whatever is enrolled or granted today."""

from eunoe.memories import kinds
from eunoe.store import retractions
from eunoe.store.database import Database
from eunoe.sync.protocol import records, wire
from eunoe.sync.protocol.records import FORMAT, Tombstone, Version
from eunoe.sync.protocol.transport import paginate
from eunoe.sync.remotes import TeamConfig
from eunoe.sync.team.client import NoSuchRoute, TeamClient
from eunoe.text import excision


def send(db: Database, team: TeamConfig, client: TeamClient) -> tuple[int, list[str]]:
    """Deliver the waiting erasures. Return their number, and a warning if the server is too old to take them."""
    waiting = list(dict.fromkeys((each.memory_uid, each.version_uid) for each in team.due_erasures(db)))
    lines = ((each, _line(db, team, *each)) for each in waiting)
    try:
        for page in paginate(lines, lambda each: len(each[1]), wire.PAGE_BYTES, wire.PAGE_RECORDS):
            client.call(wire.RETRACT, wire.RetractRequest([line for _, line in page]), type(None))
            retractions.confirm(db, team.address, [uids for uids, _ in page])
    except NoSuchRoute as error:
        if not team.enrolled:  # there is no cycle to go on with
            raise
        return 0, [f"The team can still read what you have erased. {error}"]
    return len(waiting), []


def _line(db: Database, team: TeamConfig, memory: str, version: str) -> bytes:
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
