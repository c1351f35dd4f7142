"""Hard deletion: afterwards a memory's text is in none of the store's files."""

import json
import re
from typing import Any, NamedTuple

from eunoe import home as files
from eunoe.actions.guard import changeable
from eunoe.memories import browse, shown, verdicts
from eunoe.memories.workspace import Workspace
from eunoe.recall import index
from eunoe.store import changes, spool, tombstones
from eunoe.store.database import Database

_MARK = "[erased]"
_SHORTEST_QUOTE = 16  # characters: a shorter line, such as "## Goal", is no one memory's own

# Where a session may have said the same thing. Other memories are the user's to judge, and are only reported.
_ECHOES = {"prompts": ("text",), "sessions": ("request", "answer"), "relations": ("reason", "evidence")}


class Erased(NamedTuple):
    id: int
    pending: bool  # another process is reading, so the text stays in the write-ahead log until that is next emptied
    also_in: list[int]  # other memories that quote it


def erase(here: Workspace, id: int) -> Erased:
    db = here.db
    with db.write():
        memory = changeable(here, id, deleted=True)
        texts = [text for version in browse.versions(here, id) for text in (version.title, version.content)]
        keys = db.column("SELECT topic_key FROM versions WHERE memory_id = ? AND topic_key IS NOT NULL", id)
        quotes = _quotes(texts)
        _scrub_echoes(db, quotes)
        verdicts.remove_all(here, id)
        index.remove(db, id)
        shown.blank(db, id)
        db.run("DELETE FROM memories WHERE id = ?", id)
        index.forget_words(db, "\n".join({*texts, *keys}))
        for stream in changes.blank(db, memory.uid):
            changes.append(db, stream, "tombstone", memory.uid)
        for path in spool.waiting(here.home):
            if (entry := spool.read(path)) != (scrubbed := _scrub(entry, quotes)):
                files.write(path, json.dumps(scrubbed, ensure_ascii=False))
        tombstones.add(here.home, memory.uid)
    sql = "SELECT DISTINCT memory_id FROM versions WHERE instr(content, ?) LIMIT 20"
    also_in = db.column(sql, memory.content) if len(memory.content) >= _SHORTEST_QUOTE else []
    return Erased(id, not db.flush_log(), also_in)


def _quotes(texts: list[str]) -> re.Pattern[str]:
    """Matches any whole text of the memory, or any of its longer lines, as a person might have typed it."""
    lines = {line.strip() for text in texts for line in text.split("\n") if len(line.strip()) >= _SHORTEST_QUOTE}
    short = {text for text in texts[1::2] if len(text) < _SHORTEST_QUOTE}
    patterns = [re.escape(line.rstrip(".…") or line) for line in sorted(lines, key=len, reverse=True)]
    return re.compile("|".join([*patterns, *(rf"(?<!\w){re.escape(text)}(?!\w)" for text in short)]) or "(?!)", re.I)


def _scrub_echoes(db: Database, quotes: re.Pattern[str]) -> None:
    for table, columns in _ECHOES.items():
        for column in columns:
            last = 0
            sql = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} IS NOT NULL ORDER BY 1 LIMIT 1000"
            while rows := db.run(sql, last):
                changed = [(quotes.sub(_MARK, text), rowid) for rowid, text in rows if quotes.search(text)]
                db.run_many(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changed)
                last = rows[-1][0]


def _scrub(entry: Any, quotes: re.Pattern[str]) -> Any:
    if isinstance(entry, dict) and isinstance(entry.get("text"), str):
        return entry | {"text": quotes.sub(_MARK, entry["text"])}
    return entry
