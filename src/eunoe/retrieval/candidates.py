"""The first step of a search: finding candidate passages, by their words and by their embeddings."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.retrieval import lexical
from eunoe.retrieval.index import MEMORIES, Corpus, SqlFilter
from eunoe.retrieval.lexical import QueryWord
from eunoe.settings import SEMANTIC_SEARCH_IS_OFF, Settings
from eunoe.store.database import Database
from eunoe.text import intake

if TYPE_CHECKING:
    from eunoe.system.worker_protocol import WorkerCall

MOST_RESULTS = 100


class SearchBudget(NamedTuple):
    """How long a search may wait, and how many candidates it considers."""

    wait: float  # seconds for a worker to start
    timeout: float  # seconds for its answer
    by_words: int  # passages
    by_embedding: int  # memories
    postings: int  # the commonest words are left out of the first pass beyond this many matches
    repair: bool  # whether to correct typos


FULL_BUDGET = SearchBudget(wait=30, timeout=10, by_words=100, by_embedding=40, postings=20_000, repair=True)
# A hook may not wait. Prompts are full of words that no memory has, and those are not typos.
HOOK_BUDGET = SearchBudget(wait=0, timeout=0.6, by_words=30, by_embedding=20, postings=2_000, repair=False)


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


class Candidates(NamedTuple):
    """The ids of a search's candidate passages, with the query's words and the passages' similarities to the query."""

    words: list[QueryWord]
    passages: list[int]
    similarity: dict[int, float]  # of those that have a vector
    among: int  # passages that were compared by embedding
    words_only: str | None  # why embeddings were not used


def validate_query(query: str, limit: int) -> str:
    """Return a query tidied for searching. Raise `Invalid` if it or the limit is unusable."""
    intake.validate_query(query)
    if not (query := intake.normalize(query)):
        raise Invalid("The query is empty. Say what to look for, or list recent ones instead.")
    if not 1 <= limit <= MOST_RESULTS:
        raise Invalid(f"The limit must be from 1 to {MOST_RESULTS}.")
    return query


def find(
    db: Database,
    settings: Settings,
    text: str,
    filter: SqlFilter,
    budget: SearchBudget,
    to_embed: dict[str, object],
    corpus: Corpus = MEMORIES,
) -> Candidates:
    """Find candidate passages by the words of `text`, and by the worker's embedding of the text in `to_embed`."""
    request = {"op": "compare", "of": corpus.table, "filter": tuple(filter), "count": budget.by_embedding, **to_embed}
    by_embedding = _EmbeddingSearch(db.home, settings, budget, request)  # the worker encodes while SQLite searches
    query = lexical.parse_query(db, text, repair=budget.repair, own_aliases=settings.aliases)
    by_words = lexical.candidates(db, query, filter, budget.by_words, budget.postings, corpus)
    similarity, among = by_embedding.finish(also=by_words)
    return Candidates(query, sorted({*by_words, *similarity}), similarity, among, by_embedding.failure)


def load_passages(db: Database, found: Candidates) -> list[Passage]:
    """Load what scoring needs of each candidate passage of a memory."""
    sql = """SELECT p.id, p.memory_id, p.start, p.stop, (SELECT count(*) FROM passages WHERE memory_id = p.memory_id),
                    m.updated_at, t.terms
             FROM json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value
             CROSS JOIN memories m ON m.id = p.memory_id CROSS JOIN passage_terms t ON t.rowid = p.id"""
    rows = db.run(sql, json.dumps(found.passages))
    query, similarity = found.words, found.similarity
    return [Passage._make([*row, lexical.counts(query, row[-1]), similarity.get(id)]) for id, *row in rows]


class _EmbeddingSearch:
    """A search by embedding that the worker runs in the background. `failure` says why it gave nothing."""

    def __init__(self, home: str, settings: Settings, budget: SearchBudget, request: dict[str, object]) -> None:
        self._home, self._settings, self._request = home, settings, request
        self._timeout, self._wait = budget.timeout, budget.wait
        self.failure: str | None = None if settings.semantic_search else SEMANTIC_SEARCH_IS_OFF
        self._call = self._send() if settings.semantic_search else None

    def finish(self, also: list[int]) -> tuple[dict[int, float], int]:
        """Wait for the worker; return the nearest and the `also` passages' similarities, and how many it compared."""
        answer = self._receive(self._call, also)
        if self._call and not answer and self._wait:  # the worker went away, and there is time for another
            answer = self._receive(self._send(), also)
        if not answer:
            return {}, 0
        self.failure = None
        return dict(zip(answer["passages"], answer["similarity"], strict=True)), answer["among"]

    def _send(self) -> "WorkerCall | None":
        from eunoe.embeddings import worker_client

        try:
            call = worker_client.connect(self._home, self._settings, timeout=self._timeout, wait=self._wait)
            call.send(**self._request)
        except Unavailable as error:
            self.failure = str(error)
            return None
        return call

    def _receive(self, call: "WorkerCall | None", also: list[int]) -> Any:
        try:
            return call and call.finish(also=also)
        except Unavailable as error:
            self.failure = str(error)
            return None
