"""Erasing text from versions of memories that stay, in the store and in its backups."""

import json
from collections.abc import Callable, Iterable, Mapping

from eunoe.memories import kinds, write
from eunoe.progress import Progress, quietly
from eunoe.recall import index
from eunoe.store import backups, changes, copying, retractions
from eunoe.store.backups import Backup
from eunoe.store.database import AMONG, Damaged, Database, digest
from eunoe.text import cutting

Texts = Mapping[str, cutting.Text]  # by the uid of a version


def blanks(uids: Iterable[str]) -> Texts:
    """Return the empty replacement text for each of these versions."""
    return dict.fromkeys(uids, cutting.BLANK)


def everywhere(db: Database, texts: Texts) -> None:
    """Give versions these shorter texts in the store and in every backup."""
    if texts:
        with backups.held(db.home, db.patience):
            clean_backups(db.home, lambda copy: in_database(copy, texts))
            in_database(db, texts)


def clean_backups(home: str, clean: Callable[[Database], object], progress: Progress = quietly) -> list[Backup]:
    """Apply an erasure to each backup. Return those that are damaged, which are removed since they may keep text.

    Call it with the backups' lock held.
    """
    discarded, every = [], backups.listing(home)
    for done, backup in enumerate(every):
        progress("Cleaning backups", done, len(every))
        try:
            with copying.opened(home, backup.path) as copy:
                clean(copy)
                is_clean = copy.flush_log()
        except Damaged:
            is_clean = False
        if not is_clean:
            backups.remove(backup.path)
            discarded.append(backup)
    return discarded


def in_database(db: Database, texts: Texts) -> None:
    """Give versions these shorter texts, and log each again so that sync carries the erasure."""
    sql = f"""SELECT v.id, v.uid, m.id, m.uid, v.id = m.version_id, v.title, v.content, v.project_uid, v.type
              FROM versions v JOIN memories m ON m.id = v.memory_id WHERE v.uid {AMONG} AND v.action != ?"""
    with db.write():
        for row in db.run(sql, json.dumps(list(texts)), kinds.ERASED):
            id, uid, memory_id, memory_uid, is_current, title, content, project_uid, type = row
            if not cutting.is_shorter(texts[uid], (title, content)):
                continue
            new_title, new_content = texts[uid]
            db.update("versions", id, title=new_title, content=new_content)
            if texts[uid] == cutting.BLANK:
                db.update("versions", id, action=kinds.ERASED)
            stream = write.stream(project_uid, type)
            changes.append(db, stream, "version", memory_uid, id, value=changes.TEXT_ERASED, waiting=True)
            if db.is_store:
                retractions.add_version(db, memory_id, id)
            if is_current:
                db.update("memories", memory_id, digest=digest(new_title, new_content))
                db.run("DELETE FROM anchors WHERE memory_id = ?", memory_id)  # they quote the text
                db.update("memories", memory_id, anchored=False)
                if db.is_store:
                    index.refresh(db, memory_id)
                else:
                    index.remove(db, memory_id)
            index.forget_words(db, f"{title} {content}")
