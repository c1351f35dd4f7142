"""Keeping the derived indexes in step with the turns. What writes is called with the write lock held."""

import json

from eunoe.hosts.events import ROLES
from eunoe.recall import index
from eunoe.store.database import Database
from eunoe.text import passages, terms


def add(db: Database, turn_id: int, speaker: str, text: str) -> None:
    # A name says whom a turn is about. A role does not: "user" would match half of all turns.
    heading = [] if speaker in ROLES else terms.words(speaker)
    vocabulary: set[str] = set()
    for start, stop in passages.split(text):
        words = heading + terms.words(text[start:stop])
        indexed, language = terms.for_index(words)
        id = db.insert("passages", memory_id=turn_id, start=start, stop=stop)
        db.run("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", id, f" {'  '.join(indexed)} ")
        db.run("INSERT INTO unembedded VALUES (?)", id)
        if language != "english":
            db.run("INSERT OR IGNORE INTO languages VALUES (?)", language)
        vocabulary.update(words)
    spelled = [word for word in vocabulary if len(word) >= index.SHORTEST_REPAIRED and word.isalpha()]
    db.run("INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)", json.dumps(spelled))


def waiting(db: Database, limit: int) -> list[tuple[int, str]]:
    """Passages without a vector, the last stored first, each with the text to embed."""
    rows = db.run(
        """SELECT p.id, t.speaker, substr(t.text, p.start + 1, p.stop - p.start)
           FROM unembedded CROSS JOIN passages p ON p.id = passage_id CROSS JOIN turns t ON t.id = p.memory_id
           ORDER BY passage_id DESC LIMIT ?""",
        limit,
    )
    return [(id, text.strip() if speaker in ROLES else f"{speaker}: {text.strip()}") for id, speaker, text in rows]


def remove(db: Database, turn_id: int, speaker: str, text: str) -> None:
    """Take out a turn's passages, and those of its words whose stem no other passage has."""
    index.remove(db, turn_id)
    words = list(set(terms.words(f"{speaker} {text}")))
    db.run(
        """DELETE FROM vocabulary WHERE word IN (
               SELECT key FROM json_each(?)
               WHERE NOT EXISTS (SELECT 1 FROM passage_terms WHERE passage_terms MATCH value))""",
        json.dumps(dict(zip(words, map(index.phrase, terms.stems(words)), strict=True))),
    )


def delete(db: Database, turn_id: int) -> None:
    """Remove the turn itself too, and its session if it was the last."""
    for session_id, speaker, text in db.run(
        "DELETE FROM turns WHERE id = ? RETURNING session_id, speaker, text", turn_id
    ):
        remove(db, turn_id, speaker, text)
        unused = "NOT EXISTS (SELECT 1 FROM turns WHERE session_id = ?1)"
        db.run(f"DELETE FROM sessions WHERE id = ?1 AND {unused}", session_id)
