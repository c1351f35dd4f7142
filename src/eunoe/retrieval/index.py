"""The derived index of passages and their terms. It is written with the memory, so words find a save at once."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from eunoe.store.database import Database
from eunoe.text import terms


class Corpus(NamedTuple):
    """What is searched: memories, or the turns of history. Each has its own database, with indexes of one shape."""

    table: str  # its rows own the passages
    changes: str  # a query whose result changes whenever a filter may match other rows


MEMORIES = Corpus("memories", "SELECT max(id) FROM changes")
TURNS = Corpus("turns", "PRAGMA data_version")


class SqlFilter(Protocol):
    """A filter on a corpus's table, as a tuple of plain values."""

    def sql(self) -> tuple[str, list[Any]]:
        """Return a condition on that table as `m`, and its values."""

    def __iter__(self) -> Iterator[Any]: ...


def refresh(db: Database, memory_id: int) -> None:
    """Make the index agree with a memory's current version. Call with the write lock held."""
    remove(db, memory_id)
    add(db, [memory_id])


def add(db: Database, memory_ids: list[int]) -> None:
    """Index memories that have no passages. Many at once cost far less each."""
    from eunoe.retrieval import indexing  # most hooks only search

    rows = db.run(
        """SELECT m.id, v.title, v.content, coalesce(m.topic_key, '')
           FROM json_each(?) wanted CROSS JOIN memories m ON m.id = wanted.value JOIN versions v ON v.id = m.version_id
           WHERE m.deleted_at IS NULL""",
        json.dumps(memory_ids),
    )
    texts = []
    for memory_id, title, content, topic_key in rows:
        heading = terms.words(title)
        heading += [word for word in terms.words(topic_key) if word not in heading]
        texts.append(indexing.IndexedText(memory_id, heading, content))
    indexing.index_texts(db, texts)


def remove(db: Database, memory_id: int) -> None:
    ids = [(id,) for id in db.column("DELETE FROM passages WHERE memory_id = ? RETURNING id", memory_id)]
    for table in ("passage_terms", "vectors", "unembedded") if ids else ():
        db.run_many(f"DELETE FROM {table} WHERE rowid = ?", ids)


def erase_words(db: Database, text: str) -> None:
    """Remove from the vocabulary those words of an erased text that no remaining passage is seen to use."""
    words = list(set(terms.words(text)))
    sql = """SELECT v.title || ' ' || substr(v.content, p.start + 1, p.stop - p.start)
             FROM passage_terms CROSS JOIN passages p ON p.id = passage_terms.rowid
             JOIN memories m ON m.id = p.memory_id JOIN versions v ON v.id = m.version_id
             WHERE passage_terms MATCH ? LIMIT 20"""
    in_use: set[str] = set()
    for word, stem in zip(words, terms.stems(words), strict=True):
        if word not in in_use:
            in_use.update(terms.words(" ".join(db.column(sql, phrase(stem)))))
        if word not in in_use:
            db.run("DELETE FROM vocabulary WHERE word = ?", word)


def clear(db: Database) -> None:
    """Start the index afresh, without reading any of it."""
    from eunoe.store import schema

    with db.write():
        last = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0
        # FTS5 reads its own tables in order to drop itself. Struck from the schema, it leaves plain tables.
        db.run("PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'passage_terms'")
        db.run("PRAGMA writable_schema = RESET")
        for table in schema.DERIVED_TABLES:
            db.run(f"DROP TABLE IF EXISTS {table}")
        db.run(schema.DERIVED)
        db.run("INSERT INTO sqlite_sequence VALUES ('passages', ?)", last)  # a worker may be embedding an old one


def unindexed(db: Database) -> list[int]:
    """Return the memories that should have passages and have none."""
    sql = "SELECT id FROM memories WHERE deleted_at IS NULL AND id NOT IN (SELECT memory_id FROM passages)"
    return db.column(sql)


def count_passages(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM passages"))


def count_unembedded(db: Database) -> int:
    """Count the passages that have no embedding yet."""
    return int(db.value("SELECT count(*) FROM unembedded"))


def embedding_text(title: str, passage: str) -> str:
    return f"{title}\n{passage.strip()}"


def phrase(term: str) -> str:
    """Quote a term for an FTS5 query, so that `and` or `near` is no operator. Terms hold no punctuation."""
    return f'"{term}"'
