"""Hard deletion: afterwards the text is in no file of the home, whether store, spool, history or backup."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from eunoe import home as disk
from eunoe import locks
from eunoe.actions import purge
from eunoe.actions.guard import changeable
from eunoe.actions.purge import Doomed
from eunoe.actions.quotes import Quotes
from eunoe.memories import kinds, read, write
from eunoe.memories.workspace import Workspace
from eunoe.progress import Progress, quietly
from eunoe.recall import index, words
from eunoe.store import backups, changes, copying, pages, schedule, spool, tombstones
from eunoe.store.backups import Backup
from eunoe.store.database import AMONG, Damaged, Database, digest


class Erased(NamedTuple):
    id: int
    pending: bool  # another process is reading, so the text stays in the write-ahead log until that is next emptied
    also_in: list[int]  # other memories that quote it


class Erasure(NamedTuple):
    pending: bool
    also_in: list[int]
    discarded: list[str]  # copies that could not be cleaned, and were removed whole


def numbers(ids: list[int]) -> str:
    """Memories by their numbers, in a sentence."""
    return ", ".join(f"#{id}" for id in ids[:20]) + f" and {len(ids) - 20:,} more" * (len(ids) > 20)


def erase(here: Workspace, id: int) -> Erased:
    """Remove a memory and its versions for good, and blank the prompts and answers that quote it."""
    done = erase_all(here, one(here, id), quietly)
    return Erased(id, done.pending, done.also_in)


def one(here: Workspace, id: int) -> Doomed:
    catch_up(here)
    return Doomed([changeable(here, id, deleted=True).uid])


def erase_all(here: Workspace, doomed: Doomed, progress: Progress) -> Erasure:
    """The store comes last: if this is interrupted, what is still to be seen there can be erased again."""
    from eunoe.history import erasure

    catch_up(here)
    db, home, quotes = here.db, here.home, Quotes(here.db, doomed.memories)
    if forked_from := _forked_from(db, doomed):
        blank_versions(here, forked_from)
    for session in doomed.sessions:
        erasure.forget(home, session=session)
    for uid in doomed.projects:
        erasure.forget(home, project_uid=uid)
        _remove_code_indexes(db, uid)
    quotes.keep_out(home)
    progress("Searching history", 0, 0)
    is_flushed = erasure.blank(home, quotes.are_in)
    with backups.held(home, db.patience):
        discarded, copies = uncleanable(db, doomed), backups.listing(home)
        for done, copy in enumerate(copies):
            progress("Cleaning backups", done, len(copies))
            discarded += [copy] * (not _clean(home, copy, doomed, quotes))
        for copy in [*discarded, *backups.listing(home, of="history")]:
            backups.remove(copy.path)
        with db.write():  # which keeps the spool from being replayed meanwhile
            _clean_spool(home, doomed, quotes)
        purge.purge(here, doomed, quotes, progress, bury=True)
        if discarded and not backups.listing(home):
            copying.back_up(home, "automatic")
    _remove_sync_cache(db)
    quoting = (each for line in quotes.sample for each in read.many(db, words.holders(db, line)))
    also_in = {memory.id for memory in quoting if quotes.are_in(f"{memory.title}\n{memory.content}")}
    return Erasure(not (db.flush_log() and is_flushed), sorted(also_in)[:20], [copy.path for copy in discarded])


def blank_versions(here: Workspace, uids: Sequence[str]) -> None:
    """Erase the text of some versions, and keep their memories."""
    with backups.held(here.home, here.db.patience):
        for copy in backups.listing(here.home):
            with suppress(Damaged), copying.opened(here.home, copy.path) as db:
                _blank(db, uids)
        _blank(here.db, uids)


def _forked_from(db: Database, doomed: Doomed) -> list[str]:
    """Where sync has made a memory of one of two edits, the other memory has the same text among its versions."""
    return db.column(
        f"""SELECT v.uid FROM memories fork CROSS JOIN versions first ON first.memory_id = fork.id AND first.action = ?
            CROSS JOIN memories m ON m.uid = substr(first.parents, -32) CROSS JOIN versions v ON v.memory_id = m.id
            JOIN versions now ON now.id = m.version_id
            WHERE fork.uid {AMONG} AND (v.title, v.content) = (first.title, first.content)
              AND (now.title, now.content) != (first.title, first.content)""",
        kinds.FORKED,
        json.dumps(doomed.memories),
    )


def _blank(db: Database, uids: Sequence[str]) -> None:
    blank = kinds.ERASED_TEXT
    with db.write():
        for id, memory_id, memory, is_current, text, *place in db.run(
            f"""SELECT v.id, m.id, m.uid, v.id = m.version_id, v.title || ' ' || v.content, v.project_uid, v.type
                FROM versions v JOIN memories m ON m.id = v.memory_id WHERE v.uid {AMONG} AND v.action != ?""",
            json.dumps(uids),
            kinds.ERASED,
        ):
            db.update("versions", id, action=kinds.ERASED, title=blank, content=blank)
            changes.append(db, write.stream(*place), "version", memory, id, value=changes.TEXT_ERASED, waiting=True)
            if is_current:
                db.update("memories", memory_id, digest=digest(blank, blank))
                index.refresh(db, memory_id) if db.is_store else index.remove(db, memory_id)
            index.forget_words(db, text)


def uncleanable(db: Database, doomed: Doomed) -> list[Backup]:
    """Damaged files that may hold any of it. Nothing can be cut out of one with certainty."""
    first = db.value(
        f"""SELECT min(at) FROM (SELECT created_at AS at FROM memories WHERE uid {AMONG}
                                 UNION ALL SELECT started_at FROM sessions WHERE id {AMONG})""",
        json.dumps(doomed.memories),
        json.dumps(doomed.sessions),
    )
    if not (copies := backups.damaged(db.home)):
        return []
    quotes, histories = Quotes(db, doomed.memories), backups.listing(db.home, backups.DAMAGED, "history")

    def holds_earlier_talk(copy: Backup) -> bool:
        if copy in histories and (doomed.sessions or doomed.projects):
            return True
        return any(isinstance(value, str) and quotes.are_in(value) for _, row in pages.rows(copy.path) for value in row)

    return [copy for copy in copies if copy.made_at >= int(first or 0) or holds_earlier_talk(copy)]


def catch_up(here: Workspace) -> None:
    """Erase again what a restored copy of the database has brought back."""
    if tombstones.are_news(db := here.db):
        doomed = purge.come_back(db)
        purge.purge(here, doomed, Quotes(db, doomed.memories), quietly, bury=False)
        with db.write():
            tombstones.add(db, set())
        db.flush_log()


def _remove_sync_cache(db: Database) -> None:
    """The copy of the remote can be fetched again. One that a cycle is using is cleaned by that or the next."""
    is_idle = os.path.exists(cache := os.path.join(db.home, schedule.SYNC_CACHE)) and db.starts_sync
    if is_idle and (lock := locks.acquire(os.path.join(db.home, schedule.SYNC_LOCK))) is not None:
        with suppress(OSError):
            disk.remove_folder(cache)
        os.close(lock)


def _remove_code_indexes(db: Database, project_uid: str) -> None:
    """Each holds a copy of the source."""
    from eunoe.code import storage

    for root in db.column("SELECT path FROM folders JOIN projects p ON p.id = project_id WHERE uid = ?", project_uid):
        storage.forget(db.home, storage.file_for(root))


def _clean(home: str, copy: Backup, doomed: Doomed, quotes: Quotes) -> bool:
    try:
        with copying.opened(home, copy.path) as db:
            purge.purge(Workspace(db), doomed, quotes, quietly, bury=False)
            return db.flush_log()
    except Damaged:
        return False


def _clean_spool(home: str, doomed: Doomed, quotes: Quotes) -> None:
    for path in spool.waiting(home):
        if not isinstance(entry := spool.read(path), dict):
            continue
        if entry.get("session") in doomed.sessions:
            disk.remove(path)
        elif quotes.are_in(str(entry.get("text")), str(entry.get("session"))):
            disk.write(path, json.dumps(entry | {"text": purge.MARK}, ensure_ascii=False))
