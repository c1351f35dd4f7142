"""Search by words. FTS5 finds the candidates; they are scored here, on a scale that means the same in any store."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from eunoe.memories.filters import ANYWHERE, Filter
from eunoe.retrieval import index
from eunoe.retrieval.index import MEMORIES, Corpus, SqlFilter
from eunoe.store.database import Database
from eunoe.text import stopwords, terms

_MOST_WORDS = 64
# BM25's k1 and b. k1 is half the usual: in a note, having a word says much more than repeating it.
_SATURATION, _LENGTH_EFFECT = 0.6, 0.75
_USUAL_LENGTH = 600  # characters of a passage; fixed, so that a score does not depend on what else is stored
# A store of five memories says nothing of how rare a word is, so every store counts as this much larger.
_IMAGINED_PASSAGES = 500


class QueryWord(NamedTuple):
    """A word of a query, with its stems and its rarity."""

    typed: str
    spelled: str  # as repaired, or as typed
    terms: tuple[str, ...]  # its stems, any of which is a match
    spaced: tuple[str, ...]  # the same, as they stand in a passage's terms
    passages: int
    weight: float
    is_name: bool  # written as a product or an identifier is


def parse_query(db: Database, text: str, *, repair: bool, own_aliases: str = "") -> list[QueryWord]:
    """Return a query's significant words, weighted by rarity. `repair` also corrects typos and adds aliases."""
    found = terms.words(text, query=True)
    language = stopwords.guess_language(found)
    # Bare keywords do not give their language away, so every language in the store is tried.
    stemmers = {"english", *([language] if language else db.column("SELECT name FROM languages"))}
    total = db.full_text_rows("passage_terms") + _IMAGINED_PASSAGES
    names = _names(text) if repair and language != "german" else set()  # German gives every noun a capital

    def look_up(typed: str, spelled: str, others: Sequence[str] = ()) -> QueryWord:
        phrases = [each.split() for each in (spelled, *others)]
        stems = tuple(sorted({" ".join(terms.stems(each, stemmer)) for each in phrases for stemmer in stemmers}))
        count = db.value("SELECT count(*) FROM passage_terms WHERE passage_terms MATCH ?", _any_of(stems))
        weight = math.log(1 + (total - count + 0.5) / (count + 0.5))
        return QueryWord(typed, spelled, stems, tuple(f" {stem} " for stem in stems), count, weight, typed in names)

    words: dict[tuple[str, ...], QueryWord] = {}
    named: dict[str, Sequence[str]] = dict.fromkeys(found, ())
    if repair or own_aliases:
        from eunoe.text import search_aliases

        named = dict(search_aliases.expand(text, found, f"{search_aliases.BUILT_IN if repair else ''},{own_aliases}"))
    common = stopwords.for_language(language)
    for typed in [each for each in named if named[each] or each not in common][:_MOST_WORDS]:
        word = look_up(typed, typed, named[typed])
        # A short name that is unknown is more likely new than mistyped: Sentry is not "entry".
        if repair and not word.passages and (len(typed) > 6 or not word.is_name):
            word = max([word, *(look_up(typed, each) for each in _spellings(db, typed))], key=lambda w: w.passages)
        words.setdefault(word.terms, word)
    return list(words.values())


def candidates(
    db: Database, words: list[QueryWord], filter: SqlFilter, limit: int, budget: int, corpus: Corpus
) -> list[int]:
    """Return the ids of up to `limit` passages that best match the query's words, by FTS5's BM25.

    The commonest words are left out once all their matches exceed `budget`, unless the filter then leaves too few.
    """
    known = sorted((word for word in words if word.passages), key=lambda word: word.passages)
    affordable = sum(total <= budget for total in accumulate(word.passages for word in known)) or 1
    found, crowded_out = _best_passages(db, known[:affordable], filter, limit, corpus) if known else ([], False)
    # The rare words may all be another project's.
    return _best_passages(db, known, filter, limit, corpus)[0] if crowded_out and known[affordable:] else found


def _best_passages(
    db: Database, words: list[QueryWord], filter: SqlFilter, limit: int, corpus: Corpus
) -> tuple[list[int], bool]:
    """Return the passages that FTS5 ranks best, and whether the filter left too few of them."""
    where, values = filter.sql()
    query = _any_of(tuple(term for word in words for term in word.terms))
    sql = f"""SELECT found.id, {where} FROM (SELECT rowid AS id, bm25(passage_terms) AS score FROM passage_terms
                                             WHERE passage_terms MATCH ? ORDER BY 2, 1 DESC LIMIT ?) found
              CROSS JOIN passages p USING (id) CROSS JOIN {corpus.table} m ON m.id = p.memory_id
              ORDER BY score, 1 DESC"""
    # Most matches pass most filters, so look up only the best; if too few of those pass, look up all.
    rows = db.run(sql, *values, query, limit * 4)
    if len(rows) == limit * 4 and sum(1 for _, allowed in rows if allowed) < limit:
        rows = db.run(sql, *values, query, -1)
    passed = [id for id, allowed in rows if allowed]
    return passed[:limit], len(passed) < min(limit, len(rows))


def counts(words: list[QueryWord], indexed: str) -> list[int]:
    """Return how often each word of the query occurs in a passage's indexed terms."""
    return [max(map(indexed.count, word.spaced)) for word in words]


def score(words: list[QueryWord], found: list[int], length: int) -> float:
    """Return a passage's BM25 score from its word counts: about 1 if it has every word once, and 0 if none."""
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _USUAL_LENGTH)
    earned = sum(word.weight * n * (_SATURATION + 1) / (n + damping) for word, n in zip(words, found, strict=True) if n)
    return earned and earned / sum(word.weight for word in words)


def coverage(words: list[QueryWord], found: Sequence[int]) -> float:
    """Return the share of a query's words whose count in `found` is not zero, from 0 to 1, weighted by rarity."""
    earned = sum(word.weight for word, n in zip(words, found, strict=True) if n)
    return earned and earned / sum(word.weight for word in words)


def memories_with_words(db: Database, text: str, filter: Filter = ANYWHERE) -> list[int]:
    """Return the ids of up to 20 memories with a passage that has every significant word of the text."""
    return ids_with_words(db, parse_query(db, text, repair=False), filter)


def ids_with_words(db: Database, words: list[QueryWord], filter: SqlFilter, corpus: Corpus = MEMORIES) -> list[int]:
    """Return the ids of up to 20 memories or turns with a passage that has all these words."""
    if not words or not all(word.passages for word in words):
        return []
    where, values = filter.sql()
    sql = f"""SELECT DISTINCT m.id FROM passage_terms t CROSS JOIN passages p ON p.id = t.rowid
              CROSS JOIN {corpus.table} m ON m.id = p.memory_id WHERE passage_terms MATCH ? AND {where} LIMIT 20"""
    return db.column(sql, " AND ".join(f"({_any_of(word.terms)})" for word in words), *values)


def _names(text: str) -> set[str]:
    """Return the words of a query that look like proper names: capitalised where no sentence starts."""
    sentences = [re.findall(r"\w+", sentence) for sentence in re.split(r"[.!?:]\s|\n", text)]
    tokens = [token for each in sentences for n, token in enumerate(each) if n or token[1:] != token[1:].lower()]
    named = [token for token in tokens if token.isascii() and token != token.lower()]
    return set(terms.words(" ".join(named))) if len(named) * 2 < sum(map(len, sentences)) else set()


def _any_of(stems: tuple[str, ...]) -> str:
    return " OR ".join(map(index.phrase, stems))


def _spellings(db: Database, typed: str) -> list[str]:
    """Return the stored words within one typo of an unknown one (two if it is long), or else its completions."""
    from eunoe.text import spelling  # a prompt is not repaired

    if len(typed) < spelling.MIN_CORRECTED_LENGTH or not typed.isalpha():
        return []
    allowed, letters = 2 if len(typed) > 7 else 1, set(typed)
    starting = "SELECT word FROM vocabulary WHERE word >= ?1 AND word < ?1 || char(1114111)"
    near = db.column(f"{starting} AND abs(length(word) - ?2) <= ?3", typed[0], len(typed), allowed)
    near = [word for word in near if len(letters.difference(word)) <= allowed and len(set(word) - letters) <= allowed]
    for typos in range(1, allowed + 1):
        if close := [word for word in near if spelling.within_edits(typed, word, typos)]:
            return close[:5]
    return db.column(f"{starting} LIMIT 5", typed)
