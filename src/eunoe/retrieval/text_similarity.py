"""Measuring how alike two stored texts are."""

from functools import cache
from operator import mul

from eunoe.settings import Settings
from eunoe.store.database import Database
from eunoe.text import stopwords, terms


def subject_terms(indexed: str) -> frozenset[str]:
    """Return the set of a passage's indexed terms without stopwords and numbers, which is what it is about."""
    found = indexed.split()
    common = stopwords.for_language(stopwords.guess_language(found))
    return frozenset(term for term in found if not term.isdigit()) - common - _stemmed(common)


def overlap(a: frozenset[str], b: frozenset[str]) -> float:
    """Return how much two sets of terms overlap, from 0 to 1 (Dice's coefficient)."""
    return 2 * len(a & b) / (len(a) + len(b) or 1)


def compare_first_passages(db: Database, settings: Settings, a: int, b: int) -> tuple[float | None, float]:
    """Return the similarity of two memories' first passages by embedding (None without both) and by words."""
    sql = """SELECT terms, vector FROM passage_terms t LEFT JOIN vectors ON passage_id = t.rowid
             WHERE t.rowid = (SELECT min(id) FROM passages WHERE memory_id = ?)"""
    (terms_a, vector_a), (terms_b, vector_b) = (db.row(sql, id) or ("", None) for id in (a, b))
    in_words = overlap(subject_terms(terms_a), subject_terms(terms_b))
    if not (vector_a and vector_b and settings.semantic_search):
        return None, in_words
    from eunoe.embeddings import catalog

    if not (model := catalog.find(settings.model)):
        return None, in_words
    x, y = (memoryview(vector).cast("b") for vector in (vector_a, vector_b))
    cosine = sum(map(mul, x, y)) / ((sum(map(mul, x, x)) * sum(map(mul, y, y))) ** 0.5 or 1)
    return cosine * model.scale + model.offset, in_words


@cache
def _stemmed(common: frozenset[str]) -> frozenset[str]:
    return frozenset(terms.stems(list(common)))
