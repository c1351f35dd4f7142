"""The derived index of passages and their terms. It is written with the memory, so words find a save at once."""

import json
from collections.abc import Iterable, Iterator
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
    """Add the passages and terms of these memories to the index. They must not be in it yet."""
    sql = """SELECT m.id, v.title, v.content, coalesce(m.topic_key, '') FROM json_each(?) wanted
             CROSS JOIN memories m ON m.id = wanted.value JOIN versions v ON v.id = m.version_id
             WHERE m.deleted_at IS NULL"""
    texts = []
    for memory_id, title, content, topic_key in db.run(sql, json.dumps(memory_ids)):
        heading = terms.words(title)
        heading += [word for word in terms.words(topic_key) if word not in heading]
        texts.append((memory_id, heading, content))
    add_texts(db, texts)


def add_texts(db: Database, texts: Iterable[tuple[int, list[str], str]]) -> None:
    """Split texts into passages, index their terms and queue them to embed. Each is (id, heading words, content)."""
    from eunoe.text import passages, spelling  # most hooks only search

    found, vocabulary, languages = list[tuple[int, str]](), set[str](), set[str]()
    for owner_id, heading, content in texts:
        for start, stop in passages.split(content):
            words = heading + terms.words(content[start:stop])
            indexed, language = terms.for_index(words)
            id = db.insert("passages", memory_id=owner_id, start=start, stop=stop)
            found.append((id, f" {'  '.join(indexed)} "))  # spaces at both ends let `str.count` count a term
            languages.add(language)
            vocabulary.update(words)
    # All at once: FTS5 writes a segment whenever a statement on another table comes between.
    db.run_many("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", found)
    db.run_many("INSERT INTO unembedded VALUES (?)", [(id,) for id, _ in found])
    db.run_many("INSERT OR IGNORE INTO languages VALUES (?)", [(name,) for name in languages - {"english"}])
    spelled = [word for word in vocabulary if len(word) >= spelling.MIN_CORRECTED_LENGTH and word.isalpha()]
    db.run("INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)", json.dumps(spelled))


def remove(db: Database, memory_id: int) -> None:
    ids = [(id,) for id in db.column("DELETE FROM passages WHERE memory_id = ? RETURNING id", memory_id)]
    for table in ("passage_terms", "vectors", "unembedded") if ids else ():
        db.run_many(f"DELETE FROM {table} WHERE rowid = ?", ids)


def erase_words(db: Database, text: str) -> None:
    """Delete an erased text's words from the typo-correction vocabulary, unless a remaining passage uses them."""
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
    """Drop the index's tables and create them empty. It reads none of them, so they may be damaged."""
    from eunoe.store import schema

    with db.write():
        last = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0
        # FTS5 reads its own tables in order to drop itself. Removed from the schema, it leaves plain tables.
        db.run("PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'passage_terms'")
        db.run("PRAGMA writable_schema = RESET")
        for table in schema.DERIVED_TABLES:
            db.run(f"DROP TABLE IF EXISTS {table}")
        db.run(schema.DERIVED)
        db.run("INSERT INTO sqlite_sequence VALUES ('passages', ?)", last)  # a worker may be embedding an old one


def unindexed(db: Database) -> list[int]:
    """Return the memories that should have passages and have none."""
    return db.column("SELECT id FROM memories WHERE deleted_at IS NULL AND id NOT IN (SELECT memory_id FROM passages)")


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
