"""Which changes leave by a channel, and as what. Every decision on what a remote gets to see is made here."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from eunoe.memories import kinds, projects
from eunoe.progress import Progress
from eunoe.store import changes
from eunoe.sync import filing, records, stored, talk
from eunoe.sync.channel import Channel
from eunoe.sync.records import FORMAT, Mark, Record, Tombstone, Version, Withdrawal
from eunoe.sync.transport import Parcel, Transport

_PAGE = 4_000_000  # bytes in one push
_AT_ONCE = 500  # changes read in one transaction

Outgoing = Iterator[tuple[str, Record]]  # each with its stream


class Change(NamedTuple):
    id: int
    stream: str
    kind: str
    subject: str
    version_id: int | None
    number: int
    value: str
    author: str | None
    held: int


_CHANGES = "SELECT id, stream, kind, subject, version_id, count, value, author, held FROM changes"


def send(channel: Channel, transport: Transport, progress: Progress) -> int:
    """Returns how many records left. Interrupted, it sends one page again at most."""
    db, first, last, total = channel.db, channel.sent, changes.latest(channel.db), 0
    if first >= last:
        return 0
    # Projects go first, so that their memories find them.
    named = db.run(f"{_CHANGES} WHERE id > ? AND id <= ? AND kind = 'project'", first, last)
    page, reached = [parcel for row in named for parcel in _parcels(channel, Change(*row))], first
    while reached < last:
        size = 0
        while reached < last and size < _PAGE:
            with db.snapshot():
                channel.look_at_projects()
                rows = db.run(f"{_CHANGES} WHERE id > ? AND id <= ? ORDER BY id LIMIT {_AT_ONCE}", reached, last)
                for change in map(Change._make, rows):
                    parcels = _parcels(channel, change) if change.kind != "project" else []
                    page += parcels
                    channel.to_scrub |= change.kind == "tombstone" or change.value == changes.TEXT_ERASED
                    reached, size = change.id, size + sum(len(parcel.line) for parcel in parcels)
                    if size >= _PAGE:
                        break
                reached = reached if rows else last
        if page:
            channel.position = transport.push(changes.device(db), channel.position, page)
        channel.sent, total, page = reached, total + len(page), []
        channel.save()
        progress("Sending", reached - first, last - first)
    return total


def _parcels(channel: Channel, change: Change) -> list[Parcel]:
    # A teammate's change must not reach a team as the user's.
    if change.held & channel.bit or (channel.is_team and change.author):
        return []
    return [Parcel(records.encode(record), stream) for stream, record in _records(channel, change)]


def _records(channel: Channel, change: Change) -> Outgoing:
    db, subject = channel.db, change.subject
    record: Record | None = None
    stream: str | None = None
    match change.kind:
        case "version":
            for version in stored.versions(db, "v.id = ?", change.version_id):
                yield from _version(channel, version)
        case "tombstone":
            record, stream = Tombstone(format=FORMAT, memory=subject), _stream_of_tombstone(channel, change)
        case "withdrawal":
            record, stream = stored.withdrawal(subject, change.value, change.author), _stream_of(channel, subject)
        case "relation":
            if record := stored.verdict(db, subject):
                streams = {_stream_of(channel, record.memory), _stream_of(channel, record.other)}
                stream = streams.pop() if len(streams) == 1 else None
                # What was said of two memories while they were out of sight stays out of sight.
                stream = stream if channel.stream(record.project_uid) == stream else None
                record.project_uid = stream if channel.is_team else record.project_uid
        case _ if channel.is_team:
            return
        case "pin" | "mute" | "review" as name:
            record = Mark(format=FORMAT, memory=subject, name=name, count=change.number, value=json.loads(change.value))
            stream = _stream_of(channel, subject)
        case "project":
            record, stream = stored.project(db, subject), projects.with_uid(db, subject) and channel.stream(subject)
        case "file":
            record = filing.decode(change.value)
            stream = filing.stream(channel, record)
        case "talk":
            if record := talk.record(channel, subject, change.value):
                stream = channel.stream(record.project_uid)
    if record and stream:
        yield stream, record


def _stream_of(channel: Channel, memory: str) -> str | None:
    """By where the memory is now. What is known of one that has not arrived yet came from the user's own devices."""
    if not (place := stored.place(channel.db, memory)):
        return channel.stream(None)
    stream = channel.stream(*place)
    return None if stream and _is_too_old(channel, memory, stream) else stream


def _is_too_old(channel: Channel, memory: str, stream: str) -> bool:
    if not (enrolment := channel.enrolment(stream)) or not enrolment.since:
        return False
    sql = """SELECT created_at < ? AND NOT EXISTS (SELECT 1 FROM changes WHERE subject = uid AND held & ?)
             FROM memories WHERE uid = ?"""
    return bool(channel.db.value(sql, enrolment.since, channel.bit, memory))


def _stream_of_tombstone(channel: Channel, change: Change) -> str | None:
    """It holds no text, so it leaves even from a project that is left out: the memory may have left before."""
    if change.stream == change.subject:  # a project's, which is this device's own affair
        return None
    if channel.is_team:
        return channel.stream(change.stream)
    first = channel.db.value("SELECT min(id) FROM changes WHERE subject = ? AND kind = 'tombstone'", change.subject)
    return changes.OWN if first == change.id else None


def _version(channel: Channel, version: Version) -> Outgoing:
    """Text leaves only if both the place where it was written and the place where the memory is now may be seen."""
    db, memory = channel.db, version.memory
    written, now = channel.stream(version.project_uid, version.type), _stream_of(channel, memory)
    if version.parents and (channel.is_team or not now):
        sql = """SELECT DISTINCT project_uid, type FROM versions WHERE uid IN (SELECT value FROM json_each(?))
                 AND +memory_id = (SELECT id FROM memories WHERE uid = ?)"""
        before = {channel.stream(*place) for place in db.run(sql, json.dumps(version.parents), memory)}
        for stream in sorted(filter(None, before - {written, now})):
            if not _is_too_old(channel, memory, stream):
                yield (
                    stream,
                    Withdrawal(format=FORMAT, memory=memory, uid=version.uid, parents=version.parents, at=version.at),
                )
    if not written or written != now:
        return
    if version.source_id and (os.path.isabs(version.source_id) or version.source_id.startswith("~")):
        version.source_id = None
    if channel.is_team:
        version = replace(version, project_uid=written, source_id=None, session_id=None, author=None)
        first = "SELECT project_uid FROM versions v JOIN memories m ON m.id = memory_id WHERE m.uid = ? ORDER BY v.id"
        if channel.stream(db.value(first, memory)) != written:  # these tell of the repository where it was saved
            version = replace(version, branch=None, commit_id=None, subfolder=None)
    elif version.type == kinds.SUMMARY:
        version.session_id = None  # a briefing would keep it for that session's folder, which is on this machine
    yield written, version
