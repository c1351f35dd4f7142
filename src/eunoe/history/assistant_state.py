"""Erasure in the assistant's state.db, which holds text on its way into history, and text made from it."""

import json
import os
from collections.abc import Callable
from contextlib import closing
from typing import Any

from eunoe.memories import kinds
from eunoe.store.database import Database

FILE = os.path.join("assistant", "state.db")
SESSION = "assistant"  # the conversation in history. 0.1.0 kept other users' there too, as assistant-NUMBER
_TABLES_WITH_TEXT = ("mail", "steps", "subagents", "outbox", "agenda", "summaries", "tags")


def texts(home: str) -> list[tuple[str, str]]:
    """Return every text in the assistant's state database, as pairs of its table's name and the text."""
    found = []

    def collect(table: str, text: str) -> str:
        found.append((table, text))
        return text

    if _exists(home):
        with closing(Database(home, file=FILE, migrations=None)) as db:
            if db.value("PRAGMA user_version"):
                _rewrite(db, collect)
    return list(dict.fromkeys(found))


def blank(home: str, is_quote: Callable[[str, str], bool]) -> bool:
    """Blank the assistant's texts that `is_quote` picks. Return False if the write-ahead log still holds them."""
    return _update(home, lambda db: _rewrite(db, lambda _, old: kinds.ERASED_TEXT if is_quote(old, SESSION) else old))


def _rewrite(db: Database, change: Callable[[str, str], str]) -> None:
    """Replace every stored text with what `change(table, text)` returns for it."""

    def changed(table: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: changed(table, each) for name, each in value.items()}
        if isinstance(value, list):
            return [changed(table, each) for each in value]
        return change(table, value) if isinstance(value, str) and value not in ("", kinds.ERASED_TEXT) else value

    for table in _TABLES_WITH_TEXT:
        # A model's step is JSON, and its calls must stay on record so that none is made again.
        is_json = "role = 'model'" if table == "steps" else "0"
        for id, text, structured in db.run(f"SELECT rowid, text, {is_json} FROM {table}"):
            before = json.loads(text) if structured else text
            if (after := changed(table, before)) != before:
                stored = json.dumps(after, ensure_ascii=False) if structured else after
                db.run(f"UPDATE {table} SET text = ? WHERE rowid = ?", stored, id)


def drop_derived(home: str) -> bool:
    """Delete the assistant's summaries, tags and finished subagents. Return False if the write-ahead log keeps them."""
    sql = "DELETE FROM summaries; DELETE FROM tags; DELETE FROM subagents WHERE ended_at NOTNULL"
    return _update(home, lambda db: db.run(sql))


def _exists(home: str) -> bool:
    path = os.path.join(home, FILE)
    return os.path.exists(path) and os.path.getsize(path) > 0


def _update(home: str, change: Callable[[Database], object]) -> bool:
    if not _exists(home):
        return True
    with closing(Database(home, file=FILE, migrations=None)) as db:
        if db.value("PRAGMA user_version"):
            with db.write():
                change(db)
        return db.truncate_wal()
