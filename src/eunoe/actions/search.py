"""Searching memories."""

from itertools import islice
from typing import NamedTuple

from eunoe import anchors, clock
from eunoe.memories import filters, read
from eunoe.memories.filters import EVERYTHING_HERE, Only
from eunoe.memories.read import Memory
from eunoe.memories.workspace import Workspace
from eunoe.recall import confidence, index, snippets, words
from eunoe.recall.gather import ASKED, checked
from eunoe.recall.rank import rank
from eunoe.recall.scoring import Scored, Why, score


class Hit(NamedTuple):
    """One memory that a search found, with the passage that matched."""

    memory: Memory
    snippet: str
    age: str
    why: Why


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
    query = checked(query, limit)
    filter = filters.build(here, only)
    effort = ASKED._replace(by_words=max(ASKED.by_words, limit * 4), by_meaning=max(ASKED.by_meaning, limit))
    scored = score(here, query, filter, effort)
    matches = rank(here, scored, limit)
    confident = any(confidence.is_answer(scored, match.why) for match in matches[:1])
    hits = [
        Hit(memory, snippets.snippet(match, scored.words, snippet_length), clock.ago(memory.updated_at), match.why)
        for match, memory in zip(matches, anchors.checked(here, [each.memory for each in matches]), strict=True)
    ]
    unembedded = 0 if scored.words_only else index.backlog(here.db)
    elsewhere = [] if confident else _other_projects(here, scored)
    return Found(confident, hits, scored.words_only, unembedded, _repairs(here, scored), elsewhere)


def by_pattern(
    here: Workspace, pattern: str, limit: int = 10, only: Only = EVERYTHING_HERE
) -> list[tuple[Memory, str]]:
    """Return the newest memories that match a regular expression, each with the text around its match."""
    from eunoe.recall import patterns

    checked(pattern, limit)
    found = dict(islice(patterns.matches(here.db, patterns.Pattern(pattern), filters.build(here, only), 400), limit))
    return [(memory, found[memory.id]) for memory in anchors.checked(here, read.many(here.db, found))]


def _repairs(here: Workspace, scored: Scored) -> dict[str, str]:
    """Return each mistyped word with its repair, unless that would give away a word of a confidential memory."""
    repaired = [word for word in scored.words if word.typed != word.spelled]
    if scored.filter.hides_confidences:
        repaired = [word for word in repaired if words.holding(here.db, [word], filters.Filter(hides_confidences=True))]
    return {word.typed: word.spelled for word in repaired}


def _other_projects(here: Workspace, scored: Scored) -> list[str]:
    """Return the names of other projects that have a passage with every word of the query."""
    if (filter := scored.filter).reach is None:
        return []
    holders = read.many(here.db, words.holding(here.db, scored.words, filter._replace(reach=None)))
    return sorted({each.project for each in holders if each.project and each.project_id not in filter.reach})
