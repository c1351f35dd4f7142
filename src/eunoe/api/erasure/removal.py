"""The steps of an erasure within one database, which is the store or a backup."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from eunoe.api.erasure import messages, rewrite_versions
from eunoe.api.erasure.messages import StoredMessage
from eunoe.history import retention
from eunoe.memories import shown, verdicts
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import index
from eunoe.store import changes, tombstones
from eunoe.store.database import AMONG, Database, digest
from eunoe.system import clock
from eunoe.system.progress import Progress, no_progress

_BATCH_SIZE = 50  # memories or words that are removed between two checks of the time
_REBUILD_IS_FASTER = 100  # a secure delete from FTS5 takes as long as indexing about that many passages


class EraseTargets(NamedTuple):
    """The memories, sessions and projects to erase, by identifiers that are the same in every copy of the store."""

    memories: Sequence[str] = ()  # uids
    sessions: Sequence[str] = ()
    projects: Sequence[str] = ()  # uids; one goes only if nothing is left in it


class Removal(NamedTuple):
    """All that one erasure takes out of each copy of the store."""

    targets: EraseTargets
    words: Collection[str]  # to drop from the index's vocabulary, unless another memory has them
    texts: rewrite_versions.VersionTexts  # the shorter texts of versions that stay
    is_quote: Callable[[str, str | None], bool]  # of a text and its session
    edited: Sequence[str] = ()  # uids of memories that stay, and lose what was edited out of them
    marks: Collection[str] = ()  # tombstones of messages that go even if they are no quote


def apply(here: Workspace, removal: Removal, progress: Progress = no_progress, *, log: bool = False) -> None:
    """Erase memories, sessions, projects and what quotes them from one database. `log` writes their tombstones."""
    db, targets = here.db, removal.targets

    def is_erased(message: StoredMessage) -> bool:
        return bool(removal.marks and message.mark in removal.marks) or removal.is_quote(message.text, message.session)

    def log_tombstones(marks: Sequence[str]) -> None:
        if log:
            tombstones.add(db, marks)

    erased = list(filter(is_erased, messages.in_store(db)))  # reading them all takes too long to do with the lock held
    db.for_each(erased, lambda message: messages.blank(db, message))
    blank_proposals(db, removal.is_quote, [*targets.memories, *removal.edited])
    rewrite_versions.in_database(db, removal.texts)
    total = len(targets.memories)
    try:
        with index_remover(db, total) as unindex:
            groups = _groups(targets.memories)
            for done in db.in_batches(groups, lambda uids: log_tombstones(_remove_memories(here, uids, unindex))):
                progress("Erasing", min(done * _BATCH_SIZE, total), total)
    finally:  # once, since memories share most of their words
        words = db.column(f"SELECT word FROM vocabulary WHERE word {AMONG}", json.dumps(list(removal.words)))
        db.for_each(_groups(words), lambda some: index.erase_words(db, " ".join(some)))
    db.for_each(_groups(targets.sessions), lambda ids: log_tombstones(_remove_sessions(db, ids)))
    db.for_each(targets.projects, lambda uid: log_tombstones(_remove_project(db, uid)))


def blank_proposals(db: Database, is_quote: Callable[[str, str], bool], uids: Sequence[str] = ()) -> None:
    """Blank and cancel reflection's proposed edits that touch these memories or quote erased text."""
    ids = set(map(str, db.column(f"SELECT id FROM memories WHERE uid {AMONG}", json.dumps(uids))))
    sql = "SELECT id, edit, memories, session_id FROM proposals WHERE edit NOTNULL"
    erased = []
    for id, edit, touched, session in db.run(sql):
        if ids & set(json.loads(touched)) or any(is_quote(str(text), session) for text in json.loads(edit).values()):
            erased.append(id)
    db.for_each(erased, lambda id: db.run(f"{retention.BLANK_PROPOSALS} WHERE id = ?", id))


@contextmanager
def index_remover(db: Database, count: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that unindexes one of `count` memories. If they are many, FTS5 is rebuilt once at the end."""

    def remove_all_but_terms(id: int) -> None:
        for table in ("vectors", "unembedded"):
            db.run(f"DELETE FROM {table} WHERE rowid IN (SELECT id FROM passages WHERE memory_id = ?)", id)
        db.run("DELETE FROM passages WHERE memory_id = ?", id)

    if count <= _BATCH_SIZE or count * _REBUILD_IS_FASTER < index.count_passages(db):
        yield lambda id: index.remove(db, id)
        return
    try:
        yield remove_all_but_terms
    finally:
        with db.write():
            db.run("DELETE FROM passage_terms_content WHERE id NOT IN (SELECT id FROM passages)")
            db.run("INSERT INTO passage_terms (passage_terms) VALUES ('rebuild')")


def find_resurrected(db: Database) -> EraseTargets:
    """Return what the database holds although it has a tombstone, as after a restore."""
    known = tombstones.read(db.home)
    erased_at, marks = tombstones.erased_sessions(known), json.dumps(list(known))
    # A repair gives a memory a new uid if its own is lost, but its versions keep theirs.
    by_version = f"id IN (SELECT memory_id FROM versions WHERE uid {AMONG})"
    memories = db.column(f"SELECT uid FROM memories WHERE uid {AMONG} OR {by_version}", marks, marks)
    projects = db.column(f"SELECT uid FROM projects WHERE uid {AMONG}", marks)
    started = db.run("SELECT id, started_at FROM sessions") if erased_at else []
    # A session that was still running has since begun again under its old id.
    return EraseTargets(memories, [id for id, at in started if round(at, 3) <= erased_at.get(digest(id), -1)], projects)


def _remove_sessions(db: Database, ids: Sequence[str]) -> list[str]:
    """Delete sessions with their prompts, edits and what they were shown, and return their tombstones to write."""
    for table in ("shown", "occasions", "listeners"):
        db.run(f"DELETE FROM {table} WHERE session_id {AMONG}", json.dumps(ids))
    db.run(f"DELETE FROM sessions WHERE id {AMONG}", json.dumps(ids))
    return [tombstones.session_mark(id, clock.now()) for id in ids]


def _remove_memories(here: Workspace, uids: Sequence[str], unindex: Callable[[int], None]) -> Sequence[str]:
    db = here.db
    found = dict(db.run(f"SELECT id, uid FROM memories WHERE uid {AMONG}", json.dumps(uids)))
    for id in db.column(f"SELECT DISTINCT memory_id FROM shown WHERE memory_id {AMONG}", json.dumps(list(found))):
        shown.mark_erased(db, id)
    versions = db.column(f"SELECT uid FROM versions WHERE memory_id {AMONG}", json.dumps(list(found)))
    for id, uid in found.items():
        verdicts.remove_pairs(here, id)
        unindex(id)
        db.run("DELETE FROM memories WHERE id = ?", id)
        for stream in changes.blank(db, uid):
            changes.append(db, stream, "tombstone", uid)
    return [*uids, *versions]


def _remove_project(db: Database, uid: str) -> list[str]:
    sql = """DELETE FROM projects WHERE uid = ? AND NOT EXISTS (SELECT 1 FROM memories WHERE reach = projects.id)
             AND NOT EXISTS (SELECT 1 FROM sessions WHERE project_id = projects.id) RETURNING uid"""
    gone = db.column(sql, uid)
    for stream in changes.blank(db, uid) if gone else ():
        changes.append(db, stream, "tombstone", uid)
    return gone


def _groups(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[n : n + _BATCH_SIZE] for n in range(0, len(items), _BATCH_SIZE))
