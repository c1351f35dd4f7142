"""Keeping history's derived indexes in step with the turns. Call what writes with the write lock held."""

import json
from collections.abc import Collection

from eunoe.hosts.said import ROLES
from eunoe.retrieval import index
from eunoe.store.database import AMONG, Database
from eunoe.text import terms


def add(db: Database, turn_ids: Collection[int]) -> None:
    """Index those of these turns that have no passages."""
    sql = f"""SELECT id, speaker, text FROM turns t WHERE id {AMONG}
              AND NOT EXISTS (SELECT 1 FROM passages WHERE memory_id = t.id) ORDER BY id"""
    rows = db.run(sql, json.dumps(list(turn_ids)))
    # A name says whom a turn is about. A role does not: "user" would match half of all turns.
    index.add_texts(db, [(id, [] if who in ROLES else terms.words(who), text) for id, who, text in rows])


def next_to_embed(db: Database, limit: int) -> list[tuple[int, str]]:
    """Return passages without an embedding, the last stored first, each with the text to embed."""
    sql = """SELECT p.id, t.speaker, substr(t.text, p.start + 1, p.stop - p.start)
             FROM unembedded CROSS JOIN passages p ON p.id = passage_id CROSS JOIN turns t ON t.id = p.memory_id
             ORDER BY passage_id DESC LIMIT ?"""
    rows = db.run(sql, limit)
    return [(id, text.strip() if speaker in ROLES else f"{speaker}: {text.strip()}") for id, speaker, text in rows]


def remove(db: Database, turn_id: int, text: str) -> None:
    """Remove a turn's passages from the index, and from the vocabulary the words that only it used."""
    index.remove(db, turn_id)
    drop_unused(db, list(set(terms.words(text))))


def drop_unused(db: Database, words: list[str]) -> None:
    """Remove from the vocabulary those of these words that no indexed passage has."""
    sql = """DELETE FROM vocabulary WHERE word IN (
                 SELECT key FROM json_each(?)
                 WHERE NOT EXISTS (SELECT 1 FROM passage_terms WHERE passage_terms MATCH value))"""
    db.run(sql, json.dumps(dict(zip(words, map(index.phrase, terms.stems(words)), strict=True))))
