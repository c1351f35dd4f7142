"""Hard deletion: afterwards a memory's text is in none of the store's files."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from eunoe import home as files
from eunoe.actions.guard import changeable
from eunoe.memories import browse, read, shown, verdicts
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.recall import index, words
from eunoe.store import changes, spool, tombstones
from eunoe.store.database import Database
from eunoe.text import terms

_MARK = "[erased]"
_SHORTEST_QUOTE = 16  # letters: a shorter line, such as "## Goal", is no one memory's own

# Where a session may have said the same: a table, its column, and the column that names the session.
# Other memories are the user's to judge, and are only reported.
_ECHOES = (
    ("prompts", "text", "session_id"),
    ("sessions", "request", "id"),
    ("sessions", "answer", "id"),
    ("relations", "reason", "NULL"),
    ("relations", "evidence", "NULL"),
)


class Erased(NamedTuple):
    id: int
    pending: bool  # another process is reading, so the text stays in the write-ahead log until that is next emptied
    also_in: list[int]  # other memories that quote it


class _Quotes:
    """Knows a memory's lines again by their words, whatever the case, wrapping or Markdown around them."""

    def __init__(self, here: Workspace, memory: Memory) -> None:
        versions = browse.versions(here, memory.id)
        lines = {line for version in versions for line in (version.title, *version.content.split("\n"))}
        self.lines = [line for line in lines if sum(map(str.isalnum, line)) >= _SHORTEST_QUOTE]
        # A memory of a word or two is only looked for in the session that it came from.
        self._session, self._long = memory.session, self._by_first_word(self.lines)
        self._any = self._by_first_word([*self.lines, *(version.content for version in versions)])

    def are_in(self, text: str, session: str | None = None) -> bool:
        said, known = terms.words(text, query=True), self._any if session and session == self._session else self._long
        return any(said[n : n + len(line)] == line for n, word in enumerate(said) for line in known.get(word, ()))

    @staticmethod
    def _by_first_word(lines: list[str]) -> dict[str, list[list[str]]]:
        found: dict[str, list[list[str]]] = {}
        for line in filter(None, (terms.words(line, query=True) for line in lines)):
            found.setdefault(line[0], []).append(line)
        return found


def erase(here: Workspace, id: int) -> Erased:
    """Remove a memory and its versions for good, and blank the prompts and answers that quote it."""
    catch_up(here)
    quotes = _erase(here, changeable(here, id, deleted=True))
    quoting = (each for line in quotes.lines[:100] for each in read.many(here.db, words.holders(here.db, line)))
    also_in = {memory.id for memory in quoting if quotes.are_in(f"{memory.title}\n{memory.content}")}
    return Erased(id, not here.db.flush_log(), sorted(also_in)[:20])


def catch_up(here: Workspace) -> None:
    """Erase again what a restored copy of the database has brought back."""
    if tombstones.are_news(db := here.db):
        sql = "SELECT id FROM memories WHERE uid IN (SELECT value FROM json_each(?))"
        for memory in read.many(db, db.column(sql, json.dumps(list(tombstones.read(here.home))))):
            _erase(here, memory, is_new=False)
        with db.write():
            tombstones.add(db, set())
        db.flush_log()


def _erase(here: Workspace, memory: Memory, *, is_new: bool = True) -> _Quotes:
    db, id, quotes = here.db, memory.id, _Quotes(here, memory)
    echoes = list(_echoes(db, quotes))  # reading every prompt takes too long to do with the lock held
    with db.write():
        written = db.column("SELECT concat_ws(' ', title, content, topic_key) FROM versions WHERE memory_id = ?", id)
        for table, column, rowid in echoes:
            db.run(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", _MARK, rowid)
        verdicts.remove_all(here, id)
        index.remove(db, id)
        shown.blank(db, id)
        db.run("DELETE FROM memories WHERE id = ?", id)
        index.forget_words(db, "\n".join(written))
        for stream in changes.blank(db, memory.uid):
            changes.append(db, stream, "tombstone", memory.uid)
        for path in spool.waiting(here.home):
            entry = spool.read(path)
            if isinstance(entry, dict) and quotes.are_in(str(entry.get("text")), entry.get("session")):
                files.write(path, json.dumps(entry | {"text": _MARK}, ensure_ascii=False))
        if is_new:
            tombstones.add(db, {memory.uid})
    return quotes


def _echoes(db: Database, quotes: _Quotes) -> Iterator[tuple[str, str, int]]:
    for table, column, session in _ECHOES:
        sql = f"SELECT rowid, {column}, {session} FROM {table} WHERE rowid > ? AND {column} IS NOT NULL ORDER BY 1"
        last = 0
        while rows := db.run(f"{sql} LIMIT 1000", last):
            yield from ((table, column, rowid) for rowid, text, session in rows if quotes.are_in(text, session))
            last = rows[-1][0]
