"""Each project's ordered log: appending to it, and reading on from a device's cursor.

A push numbers its records while it holds its projects' rows, and moves their heads in the same transaction. So all that
is at or before a head has been committed, and a reader that stops there skips nothing.
"""

import secrets
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from eunoe.errors import Busy, Invalid, NotFound
from eunoe.sync.protocol import owners, records, validation, wire
from eunoe.sync.protocol.owners import TeamRecord, subject_uids
from eunoe.sync.protocol.records import Tombstone, TooNew, Verdict, Version
from eunoe.sync.protocol.wire import Cursor, Cursors, PulledRecord
from eunoe.system import clock
from eunoe.team_server import audit, dashboard_queries, projects
from eunoe.team_server.database import Connection, rows, value
from eunoe.team_server.projects import Project
from eunoe.team_server.push_validation import LoggedRecord, PushValidator
from eunoe.text import display

_PAGE = """SELECT project_id, number, sender, line FROM (
               SELECT *, sum(octet_length(line)) OVER (ORDER BY number) - octet_length(line) AS before
               FROM unnest(%s::integer[], %s::bigint[], %s::bigint[]) AS place (id, read, head),
                    LATERAL (SELECT * FROM records WHERE project_id = id AND number > read AND number <= head
                             ORDER BY number LIMIT %s) r
               ORDER BY number LIMIT %s) page
           WHERE before < %s ORDER BY number"""
_WRITTEN = """SELECT DISTINCT project_id, memory, line::json ->> 'uid' FROM records
              WHERE memory = ANY(%s) AND author = %s AND line::json ->> 'kind' = 'version'"""

_Addressed = Sequence[tuple[str, TeamRecord]]  # records, each with its project's stream


class StaleState(Busy):
    """The project was paused or has lost records since the device's handshake, so the device must begin again."""

    code = "changed"


def handshake(db: Connection, user: str, request: wire.ReadRequest) -> wire.Handshake:
    """Return a user's grants, and whether the server has lost records that the device has read or pushed."""
    found = projects.granted(db, user)
    grants = [wire.Grant(p.name, p.stream, p.may_write, p.is_paused, p.head, tuple(p.aliases)) for p in found]
    return wire.Handshake(user, grants, any(_has_lost(db, each, request.places) for each in found))


def pull(db: Connection, user: str, places: Cursors) -> wire.PullResponse:
    """Return the next page of records after a device's cursors, in the order of their pushes across projects."""
    found = {each.id: each for each in _require_syncable(db, user, places, to_write=False)}
    read = {id: places[each.stream].read for id, each in found.items()}
    bounds = list(found), list(read.values()), [each.head for each in found.values()]
    page = rows(db, _PAGE, *bounds, wire.PAGE_RECORDS, wire.PAGE_RECORDS, wire.PAGE_BYTES)
    items = [PulledRecord(found[id].stream, n, None if by == user else by, line.encode()) for id, n, by, line in page]
    has_more = len(items) == wire.PAGE_RECORDS or sum(len(each.line) for each in items) >= wire.PAGE_BYTES
    read |= {id: number for id, number, *_ in page} if has_more else {id: each.head for id, each in found.items()}
    return wire.PullResponse(items, {p.stream: Cursor(read[id], p.head, p.stamp) for id, p in found.items()}, has_more)


def push(db: Connection, user: str, request: wire.PushRequest) -> wire.PushResponse:
    """Validate a device's records and append them to their projects' logs. An invalid one is refused by itself."""
    given, refused = list[tuple[str, TeamRecord]](), list[tuple[int, str]]()
    for n, (stream, line) in enumerate(request.lines):
        try:
            given.append((stream, _validate(line, stream)))
        except TooNew:  # fail the whole push, since a refused record is never sent again
            raise TooNew("This device's Eunoe is newer than the server's. Have the server upgraded.") from None
        except Invalid as error:
            refused.append((n, str(error)))
    # A verdict can be older than the first version that is sent of its memory. Readers need the memory first.
    given.sort(key=lambda each: isinstance(each[1], Verdict))
    places = {stream: request.places.get(stream, Cursor()) for stream, _ in request.lines}
    before = _require_syncable(db, user, places, to_write=True)
    for old, new in zip(before, _append(db, user, before, given, request), strict=True):
        read = places[old.stream].read  # a device that had read everything need not read what it wrote
        places[old.stream] = Cursor(new.head if read == old.head else read, new.head, new.stamp)
    return wire.PushResponse(places, refused)


def retract(db: Connection, user: str, request: wire.RetractRequest) -> None:
    """Erase a member's own words from whichever projects have them. This needs no grant, and works while paused."""
    given = [owners.for_team(validation.parse(line)) for line in request.lines]
    written = rows(db, _WRITTEN, list({each.memory for each in given}), user)
    locked = projects.lock_all(db, {project_id for project_id, *_ in written})
    streams, places = {each.id: each.stream for each in locked}, defaultdict[tuple[str, str], set[str]](set)
    for project_id, memory, version in written:
        if project_id in streams:  # unless it has just been removed
            places[memory, version].add(streams[project_id])
            places[memory, ""].add(streams[project_id])
    addressed = list[tuple[str, TeamRecord]]()
    for record in given:
        if isinstance(record, Tombstone | Version):
            addressed += [(stream, record) for stream in sorted(places[record.memory, getattr(record, "uid", "")])]
    _append(db, user, locked, addressed, wire.PushRequest({}, []))


def erase(db: Connection, actor: str, name: str, memory: str) -> None:
    """Erase a memory as an administrator, whoever wrote it."""
    project = projects.require(db, name)
    if not value(db, "SELECT 1 FROM records WHERE memory = %s AND project_id = %s", memory, project.id):
        raise NotFound(f"{project.name} has no such memory. Its id ends the address of its page on the dashboard.")
    tombstone = Tombstone(format=records.FORMAT, memory=memory)
    _append(db, owners.ADMINISTRATOR, [project], [(project.stream, tombstone)], wire.PushRequest({}, []), actor)


def _validate(line: bytes, stream: str) -> TeamRecord:
    """Parse and redact a pushed line into a record of this stream, without its claimed author, source or session."""
    if len(line) > wire.MAX_LINE_BYTES:
        raise Invalid(f"It is over the limit of {wire.MAX_LINE_BYTES:,} bytes.")
    # Redaction can take a field over its limit. Stored like that, it would fail every later push of its memory.
    record = owners.for_team(records.decode(records.encode(validation.parse(line))))
    if isinstance(record, Version):
        return replace(record, project_uid=stream, by=None, author=None, source_id=None, session_id=None)
    if isinstance(record, Verdict):
        return replace(record, project_uid=stream, by=None)
    return record if isinstance(record, Tombstone) else replace(record, by=None)


def _require_syncable(db: Connection, user: str, places: Cursors, *, to_write: bool) -> list[Project]:
    """Return these cursors' projects, locked if `to_write`. Raise if one is not granted, is paused or lost records."""
    found = projects.require_granted(db, user, places, to_write=to_write)
    for each in found:
        if each.is_paused:
            raise StaleState(f"The project {each.name} is paused. It syncs again when an administrator resumes it.")
        if _has_lost(db, each, places):
            raise StaleState(f"The server has lost some of {each.name}. Sync again, and it is filled from here.")
    return found


def _has_lost(db: Connection, project: Project, places: Cursors) -> bool:
    """Return whether a project's log lacks the last push that the device knows of, as after a restore."""
    if not (cursor := places.get(project.stream)) or cursor.stamp in (None, project.stamp):
        return False
    sql = "SELECT stamp FROM pushes WHERE project_id = %s AND head = %s"
    return bool(value(db, sql, project.id, cursor.head) != cursor.stamp)


def _append(
    db: Connection, sender: str, locked: list[Project], given: _Addressed, request: wire.PushRequest, actor: str = ""
) -> list[Project]:
    """Append the records that each project accepts, carry out their erasures, and return the updated projects."""
    validators = {each.stream: PushValidator(db, each.id) for each in locked}
    for stream, validator in validators.items():
        validator.load([uid for to, record in given if to == stream for uid in subject_uids(record)])
    added, in_order = {stream: list[LoggedRecord]() for stream in validators}, list[LoggedRecord]()
    for stream, record in given:
        is_borrowed, is_leaving = record.memory in request.borrowed, stream in request.leaving
        entries = validators[stream].accept(record, sender, is_borrowed=is_borrowed, is_leaving=is_leaving)
        added[stream] += entries
        in_order += entries
    _assign_numbers(db, in_order)
    return [_write(db, each, validators[each.stream], added[each.stream], actor or sender) for each in locked]


def _assign_numbers(db: Connection, entries: Sequence[LoggedRecord]) -> None:
    drawn = rows(db, "SELECT nextval('numbers') FROM generate_series(1, %s) ORDER BY 1", len(entries))
    for entry, (number,) in zip(entries, drawn, strict=True):
        entry.number = number


def _write(
    db: Connection, project: Project, validator: PushValidator, added: list[LoggedRecord], actor: str
) -> Project:
    """Store a push's log entries and erasures, update the memories and the audit log, and return the project."""
    added, id = [each for each in added if not each.is_dropped], project.id
    # As devices refill a server, records about a memory can precede its first version. They move to after it.
    kept = [each for each in validator.stored.values() if not each.is_dropped]
    early = [each for each in kept if validator.new_owners.keys() & subject_uids(each.record)]
    early.sort(key=lambda each: each.number or 0)
    dropped = [each for each in validator.stored.values() if each.is_dropped]
    if gone := [each.number for each in early + dropped]:
        db.execute("DELETE FROM records WHERE project_id = %s AND number = ANY(%s::bigint[])", [id, gone])
    for each in validator.stored.values():
        if each.is_blanked:
            sql = "UPDATE records SET line = %s WHERE project_id = %s AND number = %s"
            db.execute(sql, [_line(each), id, each.number])
    if early:
        _assign_numbers(db, early)
    entries = [*added, *early]
    uids = {each: (each.record.memory, getattr(each.record, "other", None)) for each in entries}
    _copy(db, "records", [(id, each.number, *uids[each], each.sender, each.author, _line(each)) for each in entries])
    judged = [(each.number, each.record) for each in entries if isinstance(each.record, Verdict)]
    _copy(db, "verdicts", [(id, number, each.memory, each.other, each.verdict) for number, each in judged])
    _copy(db, "owners", [(id, *each) for each in validator.new_owners.items()])
    if known := validator.touched.intersection(each.record.memory for each in validator.stored.values()):
        db.execute("DELETE FROM memories WHERE uid = ANY(%s) AND project_id = %s", [list(known), id])
    current = filter(None, map(validator.current, validator.touched))
    _copy(db, "memories", [(id, *dashboard_queries.table_row(state, author, clock.now())) for state, author in current])
    for action, memory in validator.erasures:
        audit.record(db, actor, action, memory, project.name)
    if not entries:
        return project
    project = project._replace(head=entries[-1].number or 0, stamp=secrets.token_hex(16))
    db.execute("UPDATE projects SET head = %s, stamp = %s WHERE id = %s", [project.head, project.stamp, id])
    db.execute("INSERT INTO pushes VALUES (%s, %s, %s)", [id, project.head, project.stamp])
    audit.record(db, actor, "push", display.count(len(added), "record"), project.name)
    return project


def _line(entry: LoggedRecord) -> str:
    return records.encode(entry.record).decode()


def _copy(db: Connection, table: str, new: Sequence[Sequence[object]]) -> None:
    if new:
        with db.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in new:
                copy.write_row(row)
