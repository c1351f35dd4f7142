"""The first step of a search: finding candidate passages, by their words and by their embeddings."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from eunoe.errors import Invalid, Unavailable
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
    """How long a search may wait, and how many candidates it considers."""

    wait: float  # seconds for a worker to start
    timeout: float  # seconds for its answer
    by_words: int  # passages
    by_meaning: int  # memories
    postings: int  # the commonest words are left out of the first pass beyond this many matches
    repair: bool  # whether to correct typos


ASKED = Effort(wait=30, timeout=10, by_words=100, by_meaning=40, postings=20_000, repair=True)
# A hook may not wait. Prompts are full of words that no memory has, and those are not typos.
IN_PASSING = Effort(wait=0, timeout=0.6, by_words=30, by_meaning=20, postings=2_000, repair=False)


class Passage(NamedTuple):
    """A candidate passage of a memory, with what scoring needs of it."""

    memory_id: int
    start: int
    stop: int
    siblings: int  # passages in its memory
    updated_at: float
    terms: str
    counts: list[int]  # of each word of the query
    similarity: float | None  # None without a model, or before the passage is embedded


class Leads(NamedTuple):
    """The ids of a search's candidate passages, in any corpus."""

    words: list[Word]
    passages: list[int]
    similarity: dict[int, float]  # of those that have a vector
    among: int  # passages that were compared by embedding
    words_only: str | None  # why embeddings were not used


def checked(query: str, limit: int) -> str:
    """Return a query tidied for searching. Raise `Invalid` if it or the limit is unusable."""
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
    to_embed: dict[str, object],
    corpus: Corpus = MEMORIES,
) -> Leads:
    """Find candidate passages by words and by embedding. `to_embed` has a `text`, and its `passage` if it is stored."""
    request = {"op": "compare", "of": corpus.table, "filter": tuple(filter), "count": effort.by_meaning, **to_embed}
    nearest = _EmbeddingSearch(db.home, settings, effort, request)  # the worker encodes while SQLite searches
    query = words.parse(db, text, repair=effort.repair, own_aliases=settings.aliases)
    by_words = words.candidates(db, query, filter, effort.by_words, effort.postings, corpus)
    similarity, among = nearest.finish(also=by_words)
    return Leads(query, sorted({*by_words, *similarity}), similarity, among, nearest.failure)


def load_passages(db: Database, found: Leads) -> list[Passage]:
    """Load what scoring needs of each candidate passage of a memory."""
    rows = db.run(
        """SELECT p.id, p.memory_id, p.start, p.stop, (SELECT count(*) FROM passages WHERE memory_id = p.memory_id),
                  m.updated_at, t.terms
           FROM json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value
           CROSS JOIN memories m ON m.id = p.memory_id CROSS JOIN passage_terms t ON t.rowid = p.id""",
        json.dumps(found.passages),
    )
    return [Passage._make([*row[1:], words.counts(found.words, row[-1]), found.similarity.get(row[0])]) for row in rows]


class _EmbeddingSearch:
    """A search for the nearest passages, which runs in the worker from the moment that this is made."""

    def __init__(self, home: str, settings: Settings, effort: Effort, request: dict[str, object]) -> None:
        self._home, self._settings, self._effort, self._request = home, settings, effort, request
        self.failure: str | None = None
        self._call = self._send()

    def finish(self, also: list[int]) -> tuple[dict[int, float], int]:
        """Return the similarity of the nearest passages and of those in `also`, and how many were compared."""
        answer = self._receive(self._call, also)
        if self._call and not answer and self._effort.wait:  # the worker went away, and there is time for another
            answer = self._receive(self._send(), also)
        if not answer:
            return {}, 0
        self.failure = None
        return dict(zip(answer["passages"], answer["similarity"], strict=True)), answer["among"]

    def _send(self) -> "Call | None":
        if not self._settings.semantic_search:
            self.failure = SEMANTIC_SEARCH_IS_OFF
            return None
        from eunoe.models import client

        try:
            call = client.connect(self._home, self._settings, timeout=self._effort.timeout, wait=self._effort.wait)
            call.send(**self._request)
        except Unavailable as error:
            self.failure = str(error)
            return None
        return call

    def _receive(self, call: "Call | None", also: list[int]) -> Any:
        try:
            return call and call.finish(also=also)
        except Unavailable as error:
            self.failure = str(error)
            return None
