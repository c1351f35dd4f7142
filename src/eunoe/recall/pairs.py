"""Finding the older memories that a new one may restate or contradict."""

from eunoe.memories import kinds, read, relations
from eunoe.memories.filters import Filter
from eunoe.memories.read import Memory
from eunoe.recall import index, likeness
from eunoe.recall.gather import IN_PASSING, Effort, gather
from eunoe.settings import Settings
from eunoe.store.database import Database

MOST = 3
_IN_WORDS = 0.6
_IN_MEANING = 0.9


def find(db: Database, settings: Settings, memory: Memory, effort: Effort) -> tuple[list[int], bool]:
    """The closest older memories that have not been paired with this one, and whether meaning was compared."""
    opening = db.row(
        """SELECT p.id, p.stop, t.terms FROM passages p CROSS JOIN passage_terms t ON t.rowid = p.id
           WHERE p.memory_id = ? ORDER BY p.id LIMIT 1""",
        memory.id,
    )
    if not opening or memory.type == kinds.SUMMARY:
        return [], True
    text, own = index.for_embedding(memory.title, memory.content[: opening[1]]), likeness.subject(opening[2])
    filter = Filter((0, memory.project_id or 0), until=memory.updated_at + 1)
    found = gather(
        db, settings, text, filter, effort._replace(repair=False), meaning={"text": text, "passage": opening[0]}
    )
    closeness = {}
    for passage in found.passages:
        if not passage.start and (passage.updated_at, passage.memory_id) < (memory.updated_at, memory.id):
            in_words = likeness.overlap(own, likeness.subject(passage.terms))
            closeness[passage.memory_id] = max(in_words - _IN_WORDS, (passage.similarity or 0) - _IN_MEANING)
    close = sorted((id for id in closeness if closeness[id] >= 0), key=lambda id: (-closeness[id], -id))
    others = [other.id for other in read.many(db, close) if other.type != kinds.SUMMARY and not other.superseded_by]
    return [id for id in others[:MOST] if not relations.between(db, memory.id, id)], found.words_only is None


def propose(db: Database, settings: Settings, memory: Memory, effort: Effort = IN_PASSING) -> bool:
    """Put a saved memory's pairs up for a verdict. If meaning was not compared, the worker comes back to it."""
    older, by_meaning = find(db, settings, memory, effort)
    if older or by_meaning:
        with db.write(durable=False):
            for id in older:
                relations.propose(db, memory.id, id)
            db.run(
                "UPDATE memories SET unpaired = ? WHERE id = ? AND digest = ?", not by_meaning, memory.id, memory.digest
            )
    return by_meaning


def catch_up(db: Database, settings: Settings) -> bool:
    """Pair a few memories that were saved while the worker was away. False when there is nothing it can do."""
    ids = db.column(
        """SELECT id FROM memories m WHERE unpaired AND NOT EXISTS (
               SELECT 1 FROM passages p CROSS JOIN unembedded ON passage_id = p.id WHERE p.memory_id = m.id) LIMIT 10"""
    )
    return sum(propose(db, settings, memory) for memory in read.many(db, ids)) > 0
