"""The second step of a search: each memory scores by its best passage.

Similarities are on the default model's scale, where unrelated texts get about 0.75 and answers about 0.88.
The weights here and in `ranking.py` were set on two real stores with `benchmarks/recall.py`; each sits on a plateau.
"""

import math
from collections import defaultdict
from typing import NamedTuple

from eunoe.memories import read
from eunoe.memories.filters import Filter
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import candidates, lexical
from eunoe.retrieval.candidates import Passage, SearchBudget
from eunoe.retrieval.lexical import QueryWord

WORDS = 0.12  # having all the query's words counts as much as the step from unrelated to answering
_LENGTH = 0.006  # for each e-fold of passages: a long memory has more chances to match by luck
FRESH, _FRESH_HALF_LIFE = 0.04, 30  # in hints, and counted in memories: a prompt is often about the work at hand


class ScoreBreakdown(NamedTuple):
    """A match's score and its parts. `score` is their sum, unless it was moved ahead of the memory it `leads`."""

    score: float
    meaning: float
    assumed: bool  # there was no vector, so `meaning` is a guess from the words
    words: float
    matched: list[str]
    coverage: float  # the share of the query's weight that the memory has anywhere
    exact: float = 0
    length: float = 0
    fresh: float = 0
    copy: float = 0
    leads: int | None = None


Best = tuple[Passage, ScoreBreakdown]  # a memory's best passage, and its score


class Scored(NamedTuple):
    """A query, and its candidate memories with their scores."""

    text: str
    filter: Filter
    words: list[QueryWord]
    best: list[Best]  # best first
    among: int
    words_only: str | None


def score(here: Workspace, text: str, filter: Filter, budget: SearchBudget, *, prompt: bool = False) -> Scored:
    """Find the candidates for a query, and score each memory by its best passage. A `prompt` favours recent ones."""
    # A prompt says its subject early; 400 characters hint as well as 1,000 do, and encode in under half the time.
    found = candidates.find(here.db, here.settings, text, filter, budget, {"text": text[:400] if prompt else text})
    by_memory = defaultdict[int, list[Passage]](list)
    for passage in candidates.load_passages(here.db, found):
        by_memory[passage.memory_id].append(passage)
    newest = read.current_ids(here.db, filter, 5 * _FRESH_HALF_LIFE) if prompt else []
    freshness = {id: FRESH * 0.5 ** (newer / _FRESH_HALF_LIFE) for newer, id in enumerate(newest)}
    best = [_score_memory(found.words, passages, freshness.get(id, 0)) for id, passages in by_memory.items()]
    best.sort(key=lambda each: (each[1].score, each[0].updated_at, each[0].memory_id), reverse=True)
    return Scored(text, filter, found.words, best, found.among, found.words_only)


def _score_memory(query: list[QueryWord], passages: list[Passage], fresh: float) -> Best:
    """Score a memory by the best of its candidate passages, by its length and by how recent it is."""
    meaning, by_words, best = max((_score_passage(query, each) for each in passages), key=lambda its: its[0] + its[1])
    length = -_LENGTH * math.log(best.siblings)
    matched = [word.spelled for word, count in zip(query, best.counts, strict=True) if count]
    coverage = lexical.coverage(query, list(map(any, zip(*(each.counts for each in passages), strict=True))))
    parts = meaning, best.similarity is None, by_words, matched, coverage
    return best, ScoreBreakdown(meaning + by_words + length + fresh, *parts, length=length, fresh=fresh)


def _score_passage(query: list[QueryWord], passage: Passage) -> tuple[float, float, Passage]:
    # With no embedding, assume what a passage that has this much of the query usually gets.
    meaning = passage.similarity or 0.78 + 0.1 * lexical.coverage(query, passage.counts)
    return meaning, WORDS * lexical.score(query, passage.counts, passage.stop - passage.start), passage
