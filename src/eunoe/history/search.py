"""Searching past conversations."""

import time
from typing import NamedTuple

from eunoe.history import browse, dates, ranking, retention, storage, turn_filters
from eunoe.history.browse import Turn
from eunoe.history.turn_filters import EVERYTHING_HERE, Only, TurnFilter
from eunoe.hosts.said import ROLES
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import candidates, index, lexical, snippets
from eunoe.retrieval.candidates import Candidates, SearchBudget
from eunoe.retrieval.index import TURNS
from eunoe.store.database import Database
from eunoe.text import terms

_BUDGET = candidates.FULL_BUDGET._replace(by_words=200, by_embedding=200)
# "What did we say about X?" is about X.
_SPEECH_VERBS = "say said talk talked discuss discussed mention mentioned tell told"


class TurnHit(NamedTuple):
    """A turn that matches a search, with its snippet and the turns before and after it."""

    turn: Turn
    snippet: str
    score: float
    before: Turn | None
    after: Turn | None


class FoundTurns(NamedTuple):
    """The result of a search of history."""

    hits: list[TurnHit]
    period: str | None  # the words of the query that were read as a time
    words_only: str | None  # why embeddings were not used
    unembedded: int  # passages that only words can find yet
    elsewhere: bool  # another project has a turn with all the words, and this one has none
    is_empty: bool  # history has no turn at all


def search(
    here: Workspace,
    query: str,
    limit: int = 10,
    only: Only = EVERYTHING_HERE,
    *,
    snippet_length: int = 400,
    budget: SearchBudget = _BUDGET,
) -> FoundTurns:
    """Search turns by words and by embedding, favouring a speaker or a period that the query names."""
    query = candidates.validate_query(query, limit)
    with storage.opened(here.home) as db:
        filter = turn_filters.build(here, db, only)
        if oldest := retention.cutoff(here.settings.history_days):  # they may not have been removed yet
            filter = filter._replace(since=max(filter.since or 0, oldest))
        first, last = (db.value(f"SELECT {end}(created_at) FROM turns") for end in ("min", "max"))
        if first is None:
            return FoundTurns([], None, None, 0, False, is_empty=True)
        years = range(time.localtime(first).tm_year, time.localtime(last).tm_year + 1)
        period = dates.find_period(query, years[-10:])
        found = _find_candidates(here, db, query, filter, period, budget)
        with db.snapshot():
            matches = ranking.rank(db, found, filter, _speaker(db, query, found), period.spans if period else [])
            hits = [_hit(here, db, match, found, snippet_length) for match in matches[:limit]]
        anywhere = filter._replace(sessions=None)
        is_here = only.session or only.all_projects or lexical.ids_with_words(db, found.words, filter, TURNS)
        elsewhere = not is_here and bool(lexical.ids_with_words(db, found.words, anywhere, TURNS))
        unembedded = 0 if found.words_only else index.count_unembedded(db)
        return FoundTurns(hits, period and period.phrase, found.words_only, unembedded, elsewhere, is_empty=False)


def _find_candidates(
    here: Workspace, db: Database, query: str, filter: TurnFilter, period: dates.Period | None, budget: SearchBudget
) -> Candidates:
    subject = query.replace(period.phrase, " ") if period else query
    bare = " ".join(word for word in subject.split() if word.lower().strip("?.,") not in _SPEECH_VERBS.split())
    if terms.without_stopwords(terms.words(bare)):
        subject = bare

    def within(filter: TurnFilter) -> Candidates:
        return candidates.find(db, here.settings, subject, filter, budget, {"text": query}, TURNS)

    found = within(filter)
    # A frequent subject has more matches than are considered, so the named period gets a search of its own.
    for start, end in period.spans[-2:] if period else ():
        then = filter._replace(since=max(start, filter.since or 0), until=min(end, filter.until or end))
        more = within(then)
        passages = {*found.passages, *more.passages, *(() if found.words else _latest(db, then))}
        found = found._replace(passages=sorted(passages), similarity=found.similarity | more.similarity)
    return found


def _latest(db: Database, filter: TurnFilter) -> list[int]:
    """Return the first passages' ids of the latest turns that pass a filter, for a query that names only a time."""
    where, values = filter.sql()
    sql = f"SELECT p.id FROM turns m JOIN passages p ON p.memory_id = m.id WHERE {where} AND p.start = 0"
    return db.column(f"{sql} ORDER BY m.created_at DESC LIMIT ?", *values, _BUDGET.by_words)


def _speaker(db: Database, query: str, found: Candidates) -> str | None:
    """Return the candidate turns' speaker whose name is in the query, if just one is. User and agent do not count."""
    sql = """SELECT DISTINCT speaker FROM json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value
             CROSS JOIN turns t ON t.id = p.memory_id"""
    speakers = db.column(sql, str(found.passages))
    asked = set(terms.without_stopwords(terms.words(query)))
    named = [name for name in speakers if name not in ROLES and not asked.isdisjoint(terms.words(name))]
    return named[0] if len(named) == 1 else None


def _hit(here: Workspace, db: Database, match: ranking.TurnMatch, found: Candidates, length: int) -> TurnHit:
    earlier, later = browse.neighbours(db, match.turn_id, 1)
    turns = browse.turns(here.db, db, [match.turn_id, *earlier, *later])
    before, after = (turns[ids[0]] if ids else None for ids in (earlier, later))
    snippet = snippets.excerpt(turns[match.turn_id].text[match.start : match.stop], found.words, length)
    return TurnHit(turns[match.turn_id], snippet, match.score, before, after)
