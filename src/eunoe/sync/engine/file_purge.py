"""Purging the earlier text of memory files from git and from the versions that sync carries.

A purged version keeps only the lines that the file still has, so it goes on serving as the base of a merge. It is
then sent again, and a device that has the longer text repeats the purge.
"""

import json
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from eunoe.api.erasure import backup_cleanup, erase, file_history
from eunoe.api.erasure.file_history import PurgedFiles
from eunoe.api.erasure.removal import blank_proposals
from eunoe.files import file_paths
from eunoe.memories.workspace import Workspace
from eunoe.store import backups, changes
from eunoe.store.database import AMONG, Database, digest
from eunoe.sync.engine import file_sync, sync_lock
from eunoe.sync.protocol import records
from eunoe.sync.protocol.merge_rule import VersionGraph
from eunoe.sync.protocol.records import File


def purge(here: Workspace, typed: str) -> PurgedFiles:
    """Erase a memory file's or folder's earlier text from git, sync's log and the backups. `typed` is its path."""
    db = here.db
    with sync_lock.hold(here.home):
        if file_history.are_synced(db):
            file_history.purge(here, typed, apply=False)  # refuses an agent or an unknown path before anything changes
            file_sync.reconcile(db)  # gives the present text a version, and may commit what has arrived
        done = file_history.purge(here, typed)
        files = file_sync.versions_of(db, done.paths)
        present = file_sync.committed_lines(db, done.paths) if files else set()
        gone = {_line_key(line) for file in files for line in (file.text or "").split("\n") if line not in present}
        texts = {file.uid: _without_keys(file.text, gone) for file in files if file.text}
        with db.write():
            shortened = _shorten(db, texts)
        _erase_copies(db, done.paths, shortened)
    if done.synced:
        erase.remove_sync_cache(db)  # which needs the lock itself
    return done


def reconcile(db: Database) -> None:
    """Sync the memory files on disk with their logged versions, and apply the purges that other devices have made."""
    if db.value("SELECT 1 FROM changes WHERE waiting AND kind = 'file'"):
        with db.write():
            late = _purge_descendants(db)
        if late:
            _erase_copies(db, [], late)
    file_sync.reconcile(db)
    if not (arrived := db.run("SELECT id, subject, value FROM changes WHERE waiting AND kind = 'purge' ORDER BY id")):
        return
    with db.write():
        for _, uid, value in arrived:
            _shorten(db, {uid: json.loads(value)}, log=False)
        shortened = [*(uid for _, uid, _ in arrived), *_purge_descendants(db)]
    purged = file_sync.rewrite_purged(db, shortened)
    file_history.erase_history(db, purged)
    _erase_copies(db, purged, shortened)
    with db.write():
        ids = json.dumps([id for id, *_ in arrived])
        db.run(f"UPDATE changes SET waiting = 0, value = NULL WHERE id {AMONG}", ids)
    db.truncate_wal()


def without_purged_lines(db: Database, file: File) -> File:
    """Return a received version without the lines that have been purged from this store's copy of it."""
    text = file.text and _without_purged(db, file.uid, file.text)
    return file if text == file.text else replace(file, text=text)


def _line_key(line: str) -> str:
    return digest("purged", line)[:10]


def _without_purged(db: Database, uid: str, text: str) -> str:
    keys = set(db.column("SELECT digest FROM purged_lines WHERE version_uid = ?", uid))
    return _without_keys(text, keys) if keys else text


def _without_keys(text: str, keys: Collection[str]) -> str:
    """Return the text without the lines that have these digests. Lines with no letter or digit always stay."""
    lines = text.split("\n")
    return "\n".join(line for line in lines if not any(map(str.isalnum, line)) or _line_key(line) not in keys)


def _shorten(db: Database, texts: Mapping[str, str], *, log: bool = True) -> list[str]:
    """Give file versions these shorter texts, keep the lost lines' digests, and return the uids of those changed."""
    changed = []
    for uid, text in texts.items():
        file = file_sync.version(db, uid)
        text = _without_purged(db, uid, text)  # two purges may have met
        if not (file and file.text and file_sync.has_fewer_lines(text, file.text)):
            continue
        gone = set(file.text.split("\n")) - set(text.split("\n"))
        db.run_many("INSERT OR IGNORE INTO purged_lines VALUES (?, ?)", [(uid, _line_key(line)) for line in gone])
        _store(db, replace(file, text=text))
        if log:
            changes.append(db, changes.OWN, "purge", uid)
        changed.append(uid)
    return changed


def _purge_descendants(db: Database) -> list[str]:
    """Remove purged lines from the later file versions that inherited them, and return those versions' uids."""
    lost: dict[str, set[str]] = {}
    for uid, key in db.run("SELECT version_uid, digest FROM purged_lines"):
        lost.setdefault(uid, set()).add(key)
    if not lost:
        return []
    files = list(map(file_sync.decode, db.column("SELECT value FROM changes WHERE kind = 'file' ORDER BY id")))
    graph, changed = VersionGraph(files), list[str]()
    lines = {file.uid: set(map(_line_key, (file.text or "").split("\n"))) for file in files}

    def drops_purged(uid: str, line: str) -> bool:
        has_it = line in lines[uid] or line in lost.get(uid, ())
        return not has_it and any(line in lost.get(parent, ()) for parent in graph.nodes[uid].parents)

    def inherited(file: File, parent: str) -> set[str]:
        if not (shared := lines[file.uid] & lost.get(parent, set())):
            return set()
        since = (graph.ancestors([file.uid]) - graph.ancestors([parent])) & lines.keys() if file.parents[1:] else set()
        return {line for line in shared if not any(drops_purged(uid, line) for uid in since)}  # else it was typed again

    count = -1
    while count != len(changed):  # once more after any change, since a version may arrive before its parent
        count = len(changed)
        for file in files:
            keys = {line for parent in file.parents for line in inherited(file, parent)}
            if keys and file.text:
                file.text = _without_keys(file.text, keys)
                changed += _shorten(db, {file.uid: file.text})
                lines[file.uid] -= keys
                lost.setdefault(file.uid, set()).update(keys)
    return changed


def _erase_copies(db: Database, purged: Collection[str], version_uids: Collection[str]) -> None:
    """Remove purged text from the backups, and from the edits that reflection proposed for these files."""
    files = [file for uid in version_uids if (file := file_sync.version(db, uid))]
    names = set(map(file_paths.fold, purged))

    def clean(each: Database) -> None:
        blank_proposals(each, lambda field, _: file_paths.fold(field) in names)
        with each.write():
            for file in files:
                _store(each, file)
            # In a backup, a purge that had arrived but was not applied holds text that this one removes.
            if not each.is_store:
                each.run("DELETE FROM changes WHERE waiting AND kind = 'purge'")

    with backups.lock(db.home, db.timeout):
        backup_cleanup.clean_backups(db.home, clean)
        blank_proposals(db, lambda field, _: file_paths.fold(field) in names)
    db.truncate_wal()


def _store(db: Database, file: File) -> None:
    db.run("UPDATE changes SET value = ? WHERE subject = ? AND kind = 'file'", records.encode(file).decode(), file.uid)
