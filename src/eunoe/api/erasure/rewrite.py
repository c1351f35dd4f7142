"""Cutting erased text out of what stays: versions of other memories, and the backups."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

from eunoe.memories import kinds, write
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import index
from eunoe.store import backups, changes, db_copy, retractions
from eunoe.store.backups import Backup
from eunoe.store.database import AMONG, Damaged, Database, digest
from eunoe.system.progress import Progress, no_progress
from eunoe.text import excision

VersionTexts = Mapping[str, excision.TitleAndContent]  # by the uid of a version

# A session that the store has never had, as after a restore, is left as it is.
_DROP_REMOVED_PROMPTS = """
    DELETE FROM main.prompts
    WHERE id NOT IN (SELECT id FROM live.prompts) AND session_id IN (SELECT id FROM live.sessions);
    UPDATE main.sessions AS old SET request = iif(old.request = new.request, old.request, NULL),
                                    answer = iif(old.answer = new.answer, old.answer, NULL)
    FROM live.sessions new WHERE new.id = old.id AND (old.request, old.answer) IS NOT (new.request, new.answer)"""


def in_store_and_backups(db: Database, texts: VersionTexts) -> None:
    """Overwrite versions with texts that lack what was erased, in the store and backups. Damaged backups go."""
    if texts:
        with backups.lock(db.home, db.timeout):
            clean_backups(db.home, lambda copy: in_database(copy, texts))
            in_database(db, texts)


def clean_backups(home: str, clean: Callable[[Database], object], progress: Progress = no_progress) -> list[Backup]:
    """Call `clean` on each backup, delete any that is damaged or may keep the text, and return those deleted."""
    discarded, every = [], backups.listing(home)
    for done, backup in enumerate(every):
        progress("Cleaning backups", done, len(every))
        try:
            with db_copy.open_as_is(home, backup.path) as copy:
                clean(copy)
                is_clean = copy.truncate_wal()
        except Damaged:
            is_clean = False
        if not is_clean:  # it may keep the text
            backups.remove(backup.path)
            discarded.append(backup)
    return discarded


def drop_removed_prompts(here: Workspace, *, history: bool = True) -> None:
    """Remove from backups the prompts and answers that the store lacks. `history` also deletes history's backups."""
    with backups.lock(here.home, here.db.timeout):
        for backup in backups.listing(here.home, stem="history") if history else ():  # made before an upgrade
            backups.remove(backup.path)
        for backup in backups.listing(here.home):
            with suppress(Damaged), db_copy.open_as_is(here.home, backup.path) as copy:
                copy.run("ATTACH ? AS live", here.db.path)
                with copy.snapshot():
                    copy.run(_DROP_REMOVED_PROMPTS)


def in_database(db: Database, texts: VersionTexts) -> None:
    """Overwrite versions with texts that lack what was erased, log each for sync, and update indexes and anchors."""
    sql = f"""SELECT v.id, v.uid, m.id, m.uid, v.id = m.version_id, v.title, v.content, v.project_uid, v.type
              FROM versions v JOIN memories m ON m.id = v.memory_id WHERE v.uid {AMONG} AND v.action != ?"""
    with db.write():
        for row in db.run(sql, json.dumps(list(texts)), kinds.ERASED):
            id, uid, memory_id, memory_uid, is_current, title, content, project_uid, type = row
            if not excision.is_cut_version(texts[uid], (title, content)):
                continue
            new_title, new_content = texts[uid]
            db.update("versions", id, title=new_title, content=new_content)
            if texts[uid] == excision.BLANK:
                db.update("versions", id, action=kinds.ERASED)
            stream = write.stream(project_uid, type)
            changes.append(db, stream, "version", memory_uid, id, value=changes.TEXT_ERASED, waiting=True)
            if db.is_store:
                retractions.add_version(db, memory_id, id)
            if is_current:
                db.update("memories", memory_id, digest=digest(new_title, new_content), anchored=False)
                db.run("DELETE FROM anchors WHERE memory_id = ?", memory_id)  # they quote the text
                if db.is_store:
                    index.refresh(db, memory_id)
                else:
                    index.remove(db, memory_id)
            index.erase_words(db, f"{title} {content}")
