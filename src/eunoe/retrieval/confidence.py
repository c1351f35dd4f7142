"""Thresholds that tell whether a match is likely to be an answer, or only the nearest thing in the store.

They were set with `benchmarks/recall.py` on two real stores: whole, cut down to five memories, and among 50,000.
"""

import math

from eunoe.retrieval.scoring import FRESH, ScoreBreakdown, Scored

# Short queries come near something by chance, and long ones lose words even against their answer, so a score
# earns credit for each word of the query. The cap keeps long questions on other subjects out.
_PER_WORD, _MOST_WORDS = 0.1, 8

# The nearest of many passages is nearer than the nearest of few, so a bar moves with each e-fold of them.
_USUAL_PASSAGES, _PER_SIZE = 1500, 0.0135
_BAR, _LOWEST_BAR = 1.048, 1.0
_VERY_CLOSE = 0.86  # in similarity: enough by itself, as for a short question in another language
_UNKNOWN_NAME = 0.04  # a question that names Kafka is seldom answered by a store that never does
_HINT_BAR = 1.076  # a hint costs context that nobody asked for
_RECENCY_COUNTS = 0.25  # of its bonus: being recent puts a memory ahead of others, but is little reason for a hint


def is_answer(scored: Scored, why: ScoreBreakdown) -> bool:
    """Return whether a match probably answers the query."""
    if why.assumed:
        return why.coverage >= 0.55 and len(why.matched) >= min(2, len(scored.words))
    doubt = _UNKNOWN_NAME if any(word.is_name and not word.passages for word in scored.words) else 0
    bar = max(_BAR + _size_margin(scored), _LOWEST_BAR)
    return why.coverage == 1 or _is_very_close(scored, why.meaning - doubt) or _strength(scored, why) - doubt >= bar


def is_worth_a_hint(scored: Scored, why: ScoreBreakdown) -> bool:
    """Return whether a match is good enough to inject at a prompt unasked."""
    if why.assumed:
        # A long prompt is never matched whole, so what is asked of it grows more slowly than it does.
        weight = sum(word.weight for word in scored.words if word.spelled in why.matched)
        return len(why.matched) >= 2 and weight >= 5.5 * sum(word.weight for word in scored.words) ** 0.3
    # An exact match counts for nothing here: prompts name branches and files in passing.
    strength = _strength(scored, why) - why.exact - (1 - _RECENCY_COUNTS) * why.fresh
    # Size counts for a third with the most recent memories, which stay few, and in full with old ones.
    bar = _HINT_BAR + max(_size_margin(scored), 0) * (1 - why.fresh / FRESH * 2 / 3)
    return _is_very_close(scored, why.meaning) or strength >= bar


def _is_very_close(scored: Scored, meaning: float) -> bool:
    return meaning >= _VERY_CLOSE + max(_size_margin(scored), 0)


def _size_margin(scored: Scored) -> float:
    return _PER_SIZE * math.log(max(scored.among, 1) / _USUAL_PASSAGES)


def _strength(scored: Scored, why: ScoreBreakdown) -> float:
    return why.score - why.copy + _PER_WORD * math.log(1 + min(len(scored.words), _MOST_WORDS))
