"""Whether a match is likely to be an answer, or only the nearest thing in the store.

The bars were set on two real stores with `benchmarks/recall.py`, and on random parts of them down to five memories.
"""

import math

from eunoe.recall.scoring import Why
from eunoe.recall.words import Word

# Short queries come near something by chance, and long ones lose words even against their answer, so a score
# earns credit for each word of the query. The cap keeps long questions on other subjects out.
_PER_WORD, _MOST_WORDS = 0.1, 8

# The nearest of many passages is nearer than the nearest of few, so the bar rises with the store, and levels off.
_BAR, _EASED_BY = 1.06, 0.15
_PLAINLY_CLOSE = 0.86  # in meaning: enough by itself, as for a short question in another language
_UNHEARD_OF = 0.04  # a question that names Kafka is seldom answered by a store that never does
_HINT_BAR = 1.098  # a hint costs context that nobody asked for, and recent memories come with a bonus


def is_answer(words: list[Word], why: Why, passages: int) -> bool:
    if why.assumed:
        return why.coverage >= 0.55 and len(why.matched) >= min(2, len(words))
    doubt = _UNHEARD_OF * any(word.is_name and not word.passages for word in words)
    bar = _BAR - _EASED_BY / max(passages, 1) ** (1 / 3)
    return why.coverage == 1 or why.meaning - doubt >= _PLAINLY_CLOSE or _strength(words, why) - doubt >= bar


def is_worth_a_hint(words: list[Word], why: Why) -> bool:
    if why.assumed:
        # A long prompt is never matched whole, so what is asked of it grows more slowly than it does.
        weight = sum(word.weight for word in words if word.spelled in why.matched)
        return len(why.matched) >= 2 and weight >= 5.5 * sum(word.weight for word in words) ** 0.3
    # An exact match counts for nothing here: prompts name branches and files in passing.
    return why.meaning >= _PLAINLY_CLOSE or _strength(words, why) - why.exact >= _HINT_BAR


def _strength(words: list[Word], why: Why) -> float:
    return why.score - why.copy + _PER_WORD * math.log(1 + min(len(words), _MOST_WORDS))
