"""Erasure across devices: keeping out what is erased, erasing what others have, and cleaning a remote's lines."""

import json
import re

from msgspec.structs import replace

from eunoe.actions import erase
from eunoe.actions.purge import Doomed
from eunoe.errors import Invalid
from eunoe.memories import kinds, projects
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress
from eunoe.store import changes, tombstones
from eunoe.store.database import AMONG, Database, digest
from eunoe.sync import records, rule, stored
from eunoe.sync.records import Record, Talk, Verdict, Version


class Erased:
    """What had been erased when it was made, and what the change log has had a tombstone for since."""

    def __init__(self, here: Workspace) -> None:
        self._db = here.db
        self.uids = tombstones.read(here.home)
        marks = (re.fullmatch(r"session:(\w+):(\d+\.\d+)", mark) for mark in sorted(self.uids) if ":" in mark)
        self._sessions = {mark[1]: float(mark[2]) for mark in marks if mark}  # when each was erased
        self._is_quote = tombstones.quote_test(here.home)

    def admit(self, record: Record) -> Record | None:
        """The very record if nothing in it is erased. Call with the write lock held."""
        db = self._db
        if isinstance(record, Version) and self._is_fork_of_erased(record):
            changes.append(db, changes.OWN, "tombstone", record.memory, value=changes.ERASED_HERE, waiting=True)
        for uid in self.uids.intersection(rule.memories_of(record)):
            if not changes.has(db, "tombstone", uid):  # the store has gone back to before the erasure
                changes.append(db, changes.OWN, "tombstone", uid, waiting=True)
        return self._without(record)

    def clean(self, line: bytes) -> bytes | None:
        try:
            record = records.decode(line)
        except Invalid:
            return None if any(map(self._is_erased, rule.memories_in(line))) else line
        kept = self._without(record)
        return line if kept is record else records.encode(kept) if kept else None

    def note_text(self, version: Version) -> None:
        """Another device has erased this one version's text."""
        changes.append(self._db, changes.OWN, "blanking", version.uid, waiting=True)

    def _without(self, record: Record) -> Record | None:
        if any(map(self._is_erased, rule.memories_of(record))):
            return None
        match record:
            case Version() if record.action != kinds.ERASED and self._is_blank(record.uid):
                return replace(record, action=kinds.ERASED, title=kinds.ERASED_TEXT, content=kinds.ERASED_TEXT)
            case Verdict():
                grounds = {"reason": record.reason, "evidence": record.evidence}
                if quoting := [name for name, text in grounds.items() if text and self._is_quote(text, 0)]:
                    return replace(record, **dict.fromkeys(quoting, kinds.ERASED_TEXT))
            case Talk() if record.text:
                if record.at <= self._sessions.get(digest(record.session), -1) or self._is_quote(
                    record.text, record.at
                ):
                    return replace(record, text="")
        return record

    def _is_erased(self, uid: str) -> bool:
        return uid in self.uids or changes.has(self._db, "tombstone", uid)

    def _is_blank(self, version: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM versions WHERE uid = ? AND action = ?", version, kinds.ERASED))

    def _is_fork_of_erased(self, version: Version) -> bool:
        """One that was made elsewhere of a memory which the user erased here, and so never had the chance to spare."""
        if version.action != kinds.FORKED or not version.parents or stored.memory_id(self._db, version.memory):
            return False
        sql = "SELECT 1 FROM changes WHERE subject = ? AND kind = 'tombstone' AND value = ?"
        return bool(self._db.value(sql, version.parents[-1], changes.ERASED_HERE))


def carry_out(here: Workspace, progress: Progress) -> bool:
    """Erase what tombstones that have arrived stand for. False if a reader keeps text in the write-ahead log."""
    db, is_flushed = here.db, True
    if uids := db.column("SELECT subject FROM changes WHERE waiting AND kind = 'tombstone'"):
        is_flushed = not erase.erase_all(here, Doomed(uids), progress).pending
        for _ in db.in_batches(uids, lambda uid: _bury(here, uid)):
            pass
    if versions := db.column("SELECT subject FROM changes WHERE waiting AND kind = 'blanking'"):
        erase.blank_versions(here, versions)
        with db.write():
            db.run(
                f"UPDATE changes SET kind = 'stub', waiting = 0 WHERE subject {AMONG} AND kind = 'blanking'",
                json.dumps(versions),
            )
    return (not (uids or versions) or db.flush_log()) and is_flushed


def drop_erased_projects(db: Database) -> None:
    """Their names stay on the remote. One comes back only with something in it, or once its folder is used again."""
    erased = tombstones.read(db.home)
    sql = """SELECT id, uid FROM projects p WHERE NOT EXISTS (SELECT 1 FROM memories WHERE reach = p.id)
             AND id NOT IN (SELECT project_id FROM folders) AND id NOT IN (SELECT project_id FROM sessions)"""
    with db.write(durable=False):
        for id, uid in db.run(sql) if erased else ():
            if erased & {uid, *(alias.removeprefix("uid:") for alias in projects.stored_aliases(db, id))}:
                db.run("DELETE FROM projects WHERE id = ?", id)
                changes.blank(db, uid)


def _bury(here: Workspace, uid: str) -> None:
    changes.blank(here.db, uid)  # marks may have come for a memory that never did
    here.db.run("UPDATE changes SET waiting = 0 WHERE subject = ?", uid)
