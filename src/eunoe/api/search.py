"""Searching memories."""

from itertools import islice
from typing import NamedTuple

from eunoe import anchors
from eunoe.memories import filters, read
from eunoe.memories.filters import EVERYTHING_HERE, Only
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import confidence, index, lexical, snippets
from eunoe.retrieval.candidates import FULL_BUDGET, validate_query
from eunoe.retrieval.ranking import rank
from eunoe.retrieval.scoring import ScoreBreakdown, Scored, score
from eunoe.system import clock


class Hit(NamedTuple):
    """One memory that a search found, with the passage that matched."""

    memory: Memory
    snippet: str
    age: str
    why: ScoreBreakdown


class Found(NamedTuple):
    """The result of a search."""

    confident: bool  # False: the store probably holds no answer, and the hits are only the nearest things
    hits: list[Hit]
    words_only: str | None  # why meaning was not used
    unembedded: int  # passages that only words can find yet
    repaired: dict[str, str]
    elsewhere: list[str]  # other projects that seem to have the answer which this one lacks


def search(
    here: Workspace, query: str, limit: int = 10, only: Only = EVERYTHING_HERE, *, snippet_length: int = 400
) -> Found:
    """Return the memories that best match a query, by words and by meaning."""
    query = validate_query(query, limit)
    filter = filters.build(here, only)
    by_words, by_embedding = max(FULL_BUDGET.by_words, limit * 4), max(FULL_BUDGET.by_embedding, limit)
    scored = score(here, query, filter, FULL_BUDGET._replace(by_words=by_words, by_embedding=by_embedding))
    matches = rank(here, scored, limit)
    confident = any(confidence.is_answer(scored, match.why) for match in matches[:1])
    hits = [
        Hit(memory, snippets.snippet(match, scored.words, snippet_length), clock.ago(memory.updated_at), match.why)
        for match, memory in zip(matches, anchors.with_status(here, [each.memory for each in matches]), strict=True)
    ]
    unembedded = 0 if scored.words_only else index.count_unembedded(here.db)
    elsewhere = [] if confident else _other_projects(here, scored)
    return Found(confident, hits, scored.words_only, unembedded, _repairs(here, scored), elsewhere)


def by_pattern(
    here: Workspace, pattern: str, limit: int = 10, only: Only = EVERYTHING_HERE
) -> list[tuple[Memory, str]]:
    """Return the newest memories that match a regular expression, each with the text around its match."""
    from eunoe.retrieval import regex_search

    validate_query(pattern, limit)
    matches = regex_search.matches(here.db, regex_search.TimedPattern(pattern), filters.build(here, only), 400)
    found = dict(islice(matches, limit))
    return [(memory, found[memory.id]) for memory in anchors.with_status(here, read.get_many(here.db, found))]


def _repairs(here: Workspace, scored: Scored) -> dict[str, str]:
    """Return the query's typos with their corrections, less any that would reveal a confidential memory's word."""
    repaired = [word for word in scored.words if word.typed != word.spelled]
    if scored.filter.hides_confidential:
        visible = filters.Filter(hides_confidential=True)
        repaired = [word for word in repaired if lexical.ids_with_words(here.db, [word], visible)]
    return {word.typed: word.spelled for word in repaired}


def _other_projects(here: Workspace, scored: Scored) -> list[str]:
    """Return the names of other projects that have a passage with every word of the query."""
    if (filter := scored.filter).reach is None:
        return []
    matching = read.get_many(here.db, lexical.ids_with_words(here.db, scored.words, filter._replace(reach=None)))
    return sorted({each.project for each in matching if each.project and each.project_id not in filter.reach})
