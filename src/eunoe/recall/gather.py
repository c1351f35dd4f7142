"""The first step of a search: the passages that words or meaning bring up, with what each says for them."""

import json
from typing import TYPE_CHECKING, NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.memories.filters import Filter
from eunoe.recall import words
from eunoe.recall.corpus import MEMORIES, Condition, Corpus
from eunoe.recall.words import Word
from eunoe.settings import SEMANTIC_SEARCH_IS_OFF, Settings
from eunoe.store.database import Database
from eunoe.text import intake

if TYPE_CHECKING:
    from eunoe.models.wire import Call

MOST_RESULTS = 100


class Effort(NamedTuple):
    wait: float  # seconds for a worker to start
    timeout: float  # seconds for its answer
    by_words: int  # passages
    by_meaning: int  # memories
    postings: int  # the commonest words are left out of the first pass beyond this many matches
    repair: bool


ASKED = Effort(wait=30, timeout=10, by_words=100, by_meaning=40, postings=20_000, repair=True)
# Nobody asked, so nobody may wait. Prompts are full of words that no memory has, and those are not typos.
IN_PASSING = Effort(wait=0, timeout=0.6, by_words=30, by_meaning=20, postings=2_000, repair=False)


class Passage(NamedTuple):
    memory_id: int
    start: int
    stop: int
    siblings: int  # passages in its memory
    updated_at: float
    terms: str
    counts: list[int]  # of each word of the query
    similarity: float | None  # None without a model, or before the passage is embedded


class Gathered(NamedTuple):
    words: list[Word]
    passages: list[Passage]
    among: int  # passages that were compared by meaning
    words_only: str | None  # why meaning was not used


class Leads(NamedTuple):
    words: list[Word]
    passages: list[int]
    similarity: dict[int, float]  # of those that have a vector
    among: int
    words_only: str | None


def checked(query: str, limit: int) -> str:
    """The query as it is to be searched for."""
    intake.measure_query(query)
    if not (query := intake.tidy(query)):
        raise Invalid("The query is empty. Say what to look for, or list recent ones instead.")
    if not 1 <= limit <= MOST_RESULTS:
        raise Invalid(f"The limit must be from 1 to {MOST_RESULTS}.")
    return query


def leads(
    db: Database,
    settings: Settings,
    text: str,
    filter: Condition,
    effort: Effort,
    meaning: dict[str, object],
    corpus: Corpus,
) -> Leads:
    """`meaning` is what the worker is to compare: a `text`, and its `passage` if it is a stored one."""

    def ask() -> "Call":
        if not settings.semantic_search:
            raise Unavailable(SEMANTIC_SEARCH_IS_OFF)
        from eunoe.models import client

        call = client.connect(db.home, settings, timeout=effort.timeout, wait=effort.wait)
        call.send(op="compare", of=corpus.table, filter=tuple(filter), count=effort.by_meaning, **meaning)
        return call

    call, words_only, similarity, among = None, None, {}, 0
    try:
        call = ask()  # the worker encodes the text while SQLite looks for its words
    except Unavailable as error:
        words_only = str(error)
    query = words.parse(db, text, repair=effort.repair, own_aliases=settings.aliases)
    ids = words.candidates(db, query, filter, effort.by_words, effort.postings, corpus)
    for last_try in (not effort.wait, True) if call else ():
        try:
            answer = (call or ask()).finish(also=ids)
            similarity, words_only = dict(zip(answer["passages"], answer["similarity"], strict=True)), None
            among = answer["among"]
            break
        except Unavailable as error:
            call, words_only = None, str(error)
            if last_try:
                break
    return Leads(query, sorted({*ids, *similarity}), similarity, among, words_only)


def gather(
    db: Database, settings: Settings, text: str, filter: Filter, effort: Effort, *, meaning: dict[str, object]
) -> Gathered:
    query, ids, similarity, among, words_only = leads(db, settings, text, filter, effort, meaning, MEMORIES)
    rows = db.run(
        """SELECT p.id, p.memory_id, p.start, p.stop, (SELECT count(*) FROM passages WHERE memory_id = p.memory_id),
                  m.updated_at, t.terms
           FROM json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value
           CROSS JOIN memories m ON m.id = p.memory_id CROSS JOIN passage_terms t ON t.rowid = p.id""",
        json.dumps(ids),
    )
    found = [Passage._make([*row[1:], words.counts(query, row[-1]), similarity.get(row[0])]) for row in rows]
    return Gathered(query, found, among, words_only)
