"""What the wording of two close memories says that their similarity cannot."""

import re
from functools import cache

from eunoe.text import terms

_GIVING_UP = (
    r"(?i)(?:\b(?:replaced|replaces|dropped|retired|abandoned|instead of|rather than|no longer uses?|stopped using"
    r"|(?:moved|migrated|switched|away) (?:from|off)|en (?:vez|lugar) de|ya no usamos|reemplazamos|au lieu de|statt)"
    r"|, not) ((?:\S+ ){0,2}\S+)"
)
_OPENING = 300  # characters: a memory that is about a change says so early

# Things that a project has side by side. A fact about one does not correct the same fact about another.
_SIBLINGS = (
    "frontend backend worker",
    "client server",
    "staging production preview development",
    "android ios web desktop",
    "linux macos windows",
    "chrome firefox safari",
    "read write",
    "min max",
    "minimum maximum",
    "request response",
    "upload download",
    "import export",
    "primary replica",
)


def given_up(text: str) -> set[str]:
    """The terms for what a text says is no longer used: `pnpm` in "we replaced pnpm with bun"."""
    named = (terms.without_small_words(terms.words(after))[:1] for after in re.findall(_GIVING_UP, text[:_OPENING]))
    return set(terms.stems([word for words in named for word in words]))


def are_siblings(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether two subjects name different members of one family, and none in common."""
    return any(a & family and b & family and not a & b & family for family in _families())


@cache
def _families() -> list[frozenset[str]]:
    return [frozenset(terms.stems(family.split())) for family in _SIBLINGS]
