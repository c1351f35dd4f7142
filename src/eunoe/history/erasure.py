"""Removing turns' rows so that no term of theirs stays in the index. `api/erasure/conversations.py` picks them.

FTS5 can cut a row's terms out at once, but in a large index that takes 6 ms a turn. So many turns are only marked as
deleted, and then the whole index is merged, which drops them.
"""

import json
from collections.abc import Iterator, Sequence

from eunoe.history import turn_index
from eunoe.store.database import AMONG, Database

MANY = 100  # turns; merging an index of 85,000 takes as long as cutting out 500
AT_ONCE = 200  # turns, pages of the index, or words

# The stages of a clean-up, kept in `meta` so that whoever comes next goes on with it. After them comes the last word
# of the vocabulary that was checked.
_DUE, _MERGING = " due", " merging"


def delete(db: Database, turn_ids: Sequence[int]) -> Iterator[object]:
    """Delete turns and their index terms, yielding after each commit so that the caller may stop."""
    size = AT_ONCE if len(turn_ids) >= MANY else 1
    parts = (turn_ids[start : start + size] for start in range(0, len(turn_ids), size))
    yield from db.in_batches(parts, lambda part: delete_some(db, part, of_many=size > 1))
    yield from clean_up(db)


def delete_some(db: Database, turn_ids: Sequence[int], *, of_many: bool) -> None:
    """Delete turns and their index rows, with the write lock held. If `of_many`, terms stay until `clean_up`."""
    if not (of_many and turn_ids):
        for id in turn_ids:
            for text in _delete_rows(db, [id]):
                turn_index.remove(db, id, text)
        return
    _delete_rows(db, turn_ids)
    passages = db.column(f"DELETE FROM passages WHERE memory_id {AMONG} RETURNING id", json.dumps(turn_ids))
    set_secure_delete = "INSERT INTO passage_terms (passage_terms, rank) VALUES ('secure-delete', ?)"
    db.run(set_secure_delete, 0)  # so the terms are only marked, until `clean_up`
    for table in ("passage_terms", "vectors", "unembedded"):
        db.run(f"DELETE FROM {table} WHERE rowid {AMONG}", json.dumps(passages))
    db.run(set_secure_delete, 1)
    _set_stage(db, _DUE)


def clean_up(db: Database) -> Iterator[object]:
    """Remove from the index the terms that a bulk deletion left behind, yielding after each commit."""
    return db.in_batches(iter(lambda: _stage(db), None), lambda _: _clean_some(db))


def _delete_rows(db: Database, turn_ids: Sequence[int]) -> list[str]:
    """Delete turns, and any session that is left empty. Return each turn's speaker and text as one string."""
    sql = f"DELETE FROM turns WHERE id {AMONG} RETURNING session_id, speaker || ' ' || text"
    rows = db.run(sql, json.dumps(turn_ids))
    sql = "DELETE FROM sessions WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE session_id = ?1)"
    db.run_many(sql, {(session_id,) for session_id, _ in rows})
    return [text for _, text in rows]


def _clean_some(db: Database) -> None:
    if (stage := _stage(db)) in (_DUE, _MERGING):
        before = db.value("SELECT total_changes()")
        # A negative amount starts a merge of everything, and a positive one goes on with it.
        pages = -AT_ONCE if stage == _DUE else AT_ONCE
        db.run("INSERT INTO passage_terms (passage_terms, rank) VALUES ('merge', ?)", pages)
        _set_stage(db, _MERGING if db.value("SELECT total_changes()") - before > 1 else "")
    elif words := db.column("SELECT word FROM vocabulary WHERE word > ? ORDER BY 1 LIMIT ?", stage, AT_ONCE):
        turn_index.drop_unused(db, words)
        _set_stage(db, words[-1])
    else:
        db.run("DELETE FROM meta WHERE name = 'clean-up'")


def _stage(db: Database) -> str | None:
    stage: str | None = db.value("SELECT value FROM meta WHERE name = 'clean-up'")
    return stage


def _set_stage(db: Database, stage: str) -> None:
    db.run("INSERT OR REPLACE INTO meta VALUES ('clean-up', ?)", stage)
