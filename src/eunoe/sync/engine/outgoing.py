"""The push: turning the change log into records. Every decision on what a remote may see is made here."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from eunoe.memories import kinds, projects, write
from eunoe.store import changes
from eunoe.store.database import AMONG
from eunoe.sync.engine import conversation_sync, file_sync, row_records, withholding
from eunoe.sync.engine.channel import Channel
from eunoe.sync.engine.withholding import Disclosure
from eunoe.sync.protocol import records
from eunoe.sync.protocol.records import FORMAT, Mark, Project, Record, Tombstone, Verdict, Version
from eunoe.sync.protocol.transport import Envelope, Transport
from eunoe.system.progress import Progress

_PAGE_BYTES = 4_000_000  # in one push
_BATCH_SIZE = 500  # changes read in one transaction

Addressed = tuple[str, Record]  # with its stream
Outgoing = Iterator[Addressed]
_OF_A_PROJECT = Version | records.File | records.ConversationMessage


class Change(NamedTuple):
    """A row of the change log."""

    id: int
    stream: str
    kind: str
    subject: str
    version_id: int | None
    number: int
    value: str
    author: str | None
    seen_by: int  # a bit for each channel whose remote has it


_CHANGES = "SELECT id, stream, kind, subject, version_id, count, value, author, held FROM changes"


def send(channel: Channel, transport: Transport, progress: Progress) -> int:
    """Push the unsent changes to a remote in pages, and return how many records went. It resumes if interrupted."""
    db, first, last = channel.db, channel.sent, changes.latest(channel.db)
    policy = Disclosure(channel)
    # Projects go first, so that their memories find them.
    rows = db.run(f"{_CHANGES} WHERE id > ? AND id <= ? AND kind = 'project'", first, last)
    outgoing = [each for row in rows for each in _records_to_send(channel, policy, Change(*row))]
    introduced: set[str | None] = {None, *(record.uid for _, record in outgoing if isinstance(record, Project))}
    page, reached, total = _envelopes(outgoing), first, len(outgoing)
    while reached < last:
        size, versions = 0, list[str]()
        while reached < last and size < _PAGE_BYTES:
            with db.snapshot():
                channel.clear_stream_cache()
                rows = db.run(f"{_CHANGES} WHERE id > ? AND id <= ? ORDER BY id LIMIT {_BATCH_SIZE}", reached, last)
                for change in map(Change._make, rows):
                    outgoing = _records_to_send(channel, policy, change) if change.kind != "project" else []
                    envelopes = _envelopes([*_project_records(channel, outgoing, introduced), *outgoing])
                    page += envelopes
                    versions += [r.uid for to, r in outgoing if isinstance(r, Version) and to not in channel.closed]
                    channel.to_scrub |= change.kind in ("tombstone", "purge") or change.value == changes.TEXT_ERASED
                    reached, size = change.id, size + sum(len(envelope.line) for envelope in envelopes)
                    total += len(outgoing)
                    if size >= _PAGE_BYTES:
                        break
                reached = reached if rows else last
        if page:
            channel.position = transport.push(changes.device_id(db), channel.position, page)
        channel.sent, page = reached, []
        with db.write():
            withholding.record_recipient(channel, versions)
            channel.save()
        progress("Sending", reached - first, last - first)
    return total


def _envelopes(outgoing: list[Addressed]) -> list[Envelope]:
    return [Envelope(records.encode(record), stream) for stream, record in outgoing]


def _records_to_send(channel: Channel, policy: Disclosure, change: Change) -> list[Addressed]:
    """Return the records to send for a change, with earlier pins and verdicts if its memory is new to the remote."""
    # A teammate's change must not reach a team as the user's.
    is_withheld = change.seen_by & channel.bit or (channel.is_team and change.author)
    is_version = change.kind == "version"
    was_unknown = is_version and channel.is_team and not policy.knows_memory(change.subject)
    found = [] if is_withheld else list(_change_records(channel, policy, change))
    is_move = "SELECT 1 FROM versions WHERE id = ? AND action = 'moved'"
    if (was_unknown and found) or (is_version and channel.left_out and channel.db.value(is_move, change.version_id)):
        for mark in _earlier_marks(channel, change):
            found += _records_to_send(channel, policy, mark)
    return found


def _earlier_marks(channel: Channel, change: Change) -> list[Change]:
    """Return the earlier pin, mute, review and verdict changes of a version's memory, which may have been withheld."""
    db = channel.db
    sql = """SELECT r.uid FROM versions v JOIN relations r ON r.from_id = v.memory_id OR r.to_id = v.memory_id
             WHERE v.id = ?"""
    subjects = [change.subject, *db.column(sql, change.version_id)]
    sql = f"{_CHANGES} WHERE subject {AMONG} AND kind IN ('pin', 'mute', 'review', 'relation') AND +id < ?"
    return [Change(*row) for row in db.run(sql, json.dumps(subjects), change.id)]


def _project_records(channel: Channel, outgoing: list[Addressed], introduced: set[str | None]) -> Outgoing:
    """Yield the records of the projects that `outgoing` names, except those `introduced`, to which they are added."""
    for stream, record in outgoing:
        if isinstance(record, _OF_A_PROJECT) and record.project_uid not in introduced and not channel.is_team:
            project = projects.by_uid(channel.db, record.project_uid)
            if project and project.uid not in introduced and (state := row_records.project(channel.db, project.uid)):
                yield stream, state
            introduced |= {record.project_uid, project and project.uid}


def _change_records(channel: Channel, policy: Disclosure, change: Change) -> Outgoing:
    db, subject = channel.db, change.subject
    record: Record | None = None
    stream: str | None = None
    match change.kind:
        case "version":
            for version in row_records.versions(db, "v.id = ?", change.version_id):
                yield from _version_records(channel, policy, version)
        case "tombstone":
            record, stream = Tombstone(format=FORMAT, memory=subject), _stream_of_tombstone(channel, change)
        case "withdrawal":
            record, stream = row_records.withdrawal(subject, change.value, change.author), _stream_of(channel, subject)
        case "relation":
            if verdict := row_records.verdict(db, subject):
                yield from _verdict_records(channel, policy, verdict)
        case _ if channel.is_team:
            return
        case "pin" | "mute" | "review" as name:
            record = Mark(format=FORMAT, memory=subject, name=name, count=change.number, value=json.loads(change.value))
            stream = _stream_of(channel, subject)
        case "project":
            record, stream = row_records.project(db, subject), projects.by_uid(db, subject) and channel.stream(subject)
        case "file" | "purge":
            if record := file_sync.version(db, subject):
                stream = file_sync.stream(channel, record)
        case "talk":
            if record := conversation_sync.load(channel, subject, change.value):
                stream = channel.stream(record.project_uid)
    if record and stream:
        yield stream, record


def _verdict_records(channel: Channel, policy: Disclosure, verdict: Verdict) -> Outgoing:
    """Yield a verdict if the remote gets both its memories; without its reason if one was in a left-out project."""
    stream = _stream_of(channel, verdict.memory)
    if not stream or stream != _stream_of(channel, verdict.other):
        return
    if channel.is_team:
        are_known = policy.knows_memory(verdict.memory) and policy.knows_memory(verdict.other)
        if are_known and channel.stream(verdict.project_uid) == stream:
            yield stream, replace(verdict, project_uid=stream)
        return
    sql = "SELECT DISTINCT project_uid FROM versions JOIN memories m ON m.id = memory_id WHERE m.uid IN (?, ?)"
    if channel.left_out and not all(map(channel.stream, channel.db.column(sql, verdict.memory, verdict.other))):
        verdict = replace(verdict, project_uid=None, reason=None, evidence=None)
    yield stream, verdict


def _stream_of(channel: Channel, memory: str) -> str | None:
    """Return the remote's stream for a memory's current project, or None if the memory is not to be sent there."""
    if not (place := row_records.project_and_type(channel.db, memory)):
        return channel.stream(None)
    stream = channel.stream(*place)
    return None if stream and _predates_enrolment(channel, memory, stream) else stream


def _predates_enrolment(channel: Channel, memory: str, stream: str) -> bool:
    """Return whether a memory is older than the enrolment, and was neither shared by hand nor by the team."""
    if not (enrolment := channel.enrolment(stream)) or not enrolment.since:
        return False
    sql = """SELECT created_at < ? AND NOT EXISTS (SELECT 1 FROM changes WHERE subject = uid AND held & ?)
                    AND NOT EXISTS (SELECT 1 FROM versions WHERE memory_id = m.id AND action = ?)
             FROM memories m WHERE uid = ?"""
    return bool(channel.db.value(sql, enrolment.since, channel.bit, write.SHARED, memory))


def _stream_of_tombstone(channel: Channel, change: Change) -> str | None:
    """Return the stream to send a tombstone to, or None. Having no text, it goes even from a left-out project."""
    if change.stream == change.subject:  # a project's tombstone, which stays on this device
        return None
    if channel.is_team:
        return channel.stream(change.stream)
    first = channel.db.value("SELECT min(id) FROM changes WHERE subject = ? AND kind = 'tombstone'", change.subject)
    return changes.OWN if first == change.id else None


def _version_records(channel: Channel, policy: Disclosure, version: Version) -> Outgoing:
    """Yield a version if the remote may get it, without local details, and a withdrawal to each stream it left."""
    db, memory = channel.db, version.memory
    written, now = channel.stream(version.project_uid, version.type), _stream_of(channel, memory)
    if version.parents and (channel.is_team or not now):
        sql = f"""SELECT DISTINCT project_uid, type FROM versions WHERE uid {AMONG}
                 AND +memory_id = (SELECT id FROM memories WHERE uid = ?)"""
        before = {channel.stream(*place) for place in db.run(sql, json.dumps(version.parents), memory)}
        for stream in sorted(filter(None, before - {written, now})):
            if not _predates_enrolment(channel, memory, stream):
                yield stream, withholding.as_withdrawal(version, policy.parents(version))
    if not written or written != now:
        return
    if channel.is_team and version.by and version.action != kinds.ERASED:
        return  # a teammate's, logged again because something was cut from it. It must not leave as the user's
    if not policy.allows(version):
        if version.deleted and policy.is_latest(version) and policy.knows_memory(memory):
            yield written, withholding.as_withdrawal(version, policy.parents(version))  # the deletion, without the text
        return
    version.parents = policy.parents(version)
    if version.source_id and (os.path.isabs(version.source_id) or version.source_id.startswith("~")):
        version.source_id = None
    if channel.is_team:
        version = replace(version, project_uid=written, source_id=None, session_id=None, author=None)
    elif version.type == kinds.SUMMARY:
        version.session_id = None  # a briefing would keep it for that session's folder, which is on this machine
    if (channel.is_team or channel.left_out) and _streams_of_origin(channel, memory) != {written}:
        version = replace(version, source_id=None, branch=None, commit_id=None, subfolder=None)
    yield written, version


def _streams_of_origin(channel: Channel, memory: str) -> set[str | None]:
    """Return the remote's streams for the project and the folder in which a memory was first saved."""
    sql = """SELECT v.project_uid, p.uid FROM memories m JOIN versions v ON v.memory_id = m.id
             LEFT JOIN folders f ON f.path = m.worktree LEFT JOIN projects p ON p.id = f.project_id
             WHERE m.uid = ? ORDER BY v.id LIMIT 1"""
    return {channel.stream(uid) for uid in channel.db.row(sql, memory) if uid}
