"""Cutting texts into passages and indexing their terms, for memories and history alike."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from eunoe.store.database import Database
from eunoe.text import passages, spelling, terms


class IndexedText(NamedTuple):
    """A memory's or a turn's text, to be indexed."""

    owner_id: int
    heading: list[str]  # words that count for each of its passages
    content: str


def index_texts(db: Database, texts: Iterable[IndexedText]) -> None:
    """Index texts. Many at once cost far less: FTS5 writes a segment whenever another table's statement intervenes."""
    found, vocabulary, languages = list[tuple[int, str]](), set[str](), set[str]()
    for owner_id, heading, content in texts:
        for start, stop in passages.split(content):
            words = heading + terms.words(content[start:stop])
            indexed, language = terms.for_index(words)
            id = db.insert("passages", memory_id=owner_id, start=start, stop=stop)
            found.append((id, f" {'  '.join(indexed)} "))  # spaces at both ends let `str.count` count a term
            languages.add(language)
            vocabulary.update(words)
    db.run_many("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", found)
    db.run_many("INSERT INTO unembedded VALUES (?)", [(id,) for id, _ in found])
    db.run_many("INSERT OR IGNORE INTO languages VALUES (?)", [(name,) for name in languages - {"english"}])
    spelled = [word for word in vocabulary if len(word) >= spelling.MIN_CORRECTED_LENGTH and word.isalpha()]
    db.run("INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)", json.dumps(spelled))
