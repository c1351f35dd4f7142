"""Scoring turns. A turn is short and leans on those around it, so what they say counts for it too.

The weights were set with `benchmarks/history.py`; each sits on a plateau.
"""

import json
import math
from collections import defaultdict
from typing import NamedTuple

from eunoe.history import browse
from eunoe.history.turn_filters import TurnFilter
from eunoe.retrieval import lexical
from eunoe.retrieval.candidates import Candidates
from eunoe.store.database import Database

_WORDS = 0.15  # for having all of the query's words, beside the similarity in meaning
_ORDINARY = 100  # the place of a turn that says no more of the query than any other does
_SPREADING = 60  # the best turns, which lend to their neighbours
# What a turn gets of a match before it, as an answer does from its question, and of one after it; nearest first.
_FROM_EARLIER, _FROM_LATER = (0.45, 0.2), (0.45, 0.1)
_FROM_SESSION = 0.4  # of the best match in its session
_NAMED = 0.12  # for being by the speaker, or from the time, that the question names
_LENGTH = 0.03  # for each e-fold of characters: "ok, thanks" stands next to many matches
_LONG_ENOUGH = 600  # characters

Spans = list[tuple[float, float]]  # of time


class TurnMatch(NamedTuple):
    """A scored turn."""

    turn_id: int
    score: float
    start: int  # of its best passage
    stop: int


def rank(db: Database, found: Candidates, filter: TurnFilter, speaker: str | None, spans: Spans) -> list[TurnMatch]:
    """Score candidate turns and their neighbours, best first, favouring those by `speaker` or in the time `spans`."""
    own = _own_matches(db, found)
    scores = defaultdict(float, {id: match.score for id, match in own.items()})
    for match in list(own.values())[:_SPREADING]:
        earlier, later = browse.neighbours(db, match.turn_id, len(_FROM_EARLIER))
        for id, share in (*zip(later, _FROM_EARLIER, strict=False), *zip(earlier, _FROM_LATER, strict=False)):
            scores[id] += share * max(match.score, 0)
    where, values = filter.sql()
    sql = f"""SELECT m.id, session_id, speaker, created_at, length(text)
              FROM json_each(?) wanted CROSS JOIN turns m ON m.id = wanted.value WHERE {where}"""
    rows = db.run(sql, json.dumps(list(scores)), *values)
    best_in: dict[int, float] = defaultdict(float)
    for id, session, *_ in rows:
        best_in[session] = max(best_in[session], own[id].score if id in own else 0)
    matches = []
    for id, session, said_by, at, length in rows:
        score = scores[id] + _FROM_SESSION * best_in[session] + _LENGTH * math.log(min(length, _LONG_ENOUGH) + 5)
        cues_met = [said_by == speaker, any(start <= at < end for start, end in spans)]
        score += _NAMED * cues_met.count(True)
        matches.append(own.get(id, TurnMatch(id, 0, 0, min(length, _LONG_ENOUGH)))._replace(score=score))
    return sorted(matches, key=lambda match: (match.score, match.turn_id), reverse=True)


def _own_matches(db: Database, found: Candidates) -> dict[int, TurnMatch]:
    """Score each candidate turn by its best passage, less the score of a mediocre match, best first."""
    sql = """SELECT p.id, p.memory_id, p.start, p.stop, t.terms FROM json_each(?) wanted
             CROSS JOIN passages p ON p.id = wanted.value CROSS JOIN passage_terms t ON t.rowid = p.id"""
    # A passage that has no vector yet is taken to be as near as the middling one that has.
    similarities = sorted(found.similarity.values()) or [0]
    usual = similarities[len(similarities) // 2]
    matches = []
    for id, turn_id, start, stop, indexed in db.run(sql, json.dumps(found.passages)):
        by_words = lexical.score(found.words, lexical.counts(found.words, indexed), stop - start)
        matches.append(TurnMatch(turn_id, found.similarity.get(id, usual) + _WORDS * by_words, start, stop))
    best: dict[int, TurnMatch] = {}
    for match in sorted(matches, key=lambda match: (match.score, match.turn_id), reverse=True):
        best.setdefault(match.turn_id, match)
    ordinary = list(best.values())[_ORDINARY].score if len(best) > _ORDINARY else usual
    return {id: match._replace(score=match.score - ordinary) for id, match in best.items()}
