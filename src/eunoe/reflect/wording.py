"""Comparing what a model wrote with what was said. These are tests of words, and know nothing of meaning."""

import re

from eunoe.reflect.turns import GAP
from eunoe.store import phrases
from eunoe.text import terms

_FEWEST_WORDS = 3
_TYPED = 500  # characters at either end of a long prompt. What lies between is more likely pasted
# What turns a remark into a rule, and adds nothing to it.
_FRAMING = (
    "user users prefer preferred preference want ask said use used always never must should instead rather avoid only "
    "project repo repository rule policy convention keep don"
)
_NEGATION = (
    r"(?i)\b(?:not|never|avoid|stop|without|instead|rather|cannot|dont|no(?= \w)|nunca|não|jamais|pas|nicht|nie|не)\b"
    r"|n['’]t"
)
_DATE = r"\d{4}-\d\d-\d\d|\b20\d\d\b"
# Code, addresses, paths, options and numbers: what a reader would act on to the letter.
_LITERAL = r"`[^`\n]+`|\w+://[^\s)]+|(?<!\S)--?[a-zA-Z][\w-]*|\b[\w@-]{2,}(?:[./][\w@-]+)*\.[a-z]{2,}\b|\b\d{2,}\b"


def is_quotable(text: str) -> bool:
    return len(re.findall(r"\w+", text)) >= _FEWEST_WORDS or (not text.isascii() and len(_run(text).split()) > 4)


def holds(text: str, quote: str) -> bool:
    """Word for word, whatever the case, punctuation, wrapping or Markdown."""
    return any(_run(quote) in _run(part) for part in text.split(GAP))


def own_words(prompt: str) -> str:
    """Without what is marked as somebody else's: fenced, quoted with ">", or between tags."""
    marked = r"(?ms)(```|~~~).*?(?:\1|\Z)|^[ \t]*>[^\n]*|^[ \t]*<([\w-]{1,40})[^<>\n]{0,200}>\s*?\n.*?(?:</\2>|\Z)"
    return re.sub(marked, GAP, prompt)


def surely_typed(own: str) -> str:
    return own if len(own) <= 3 * _TYPED else f"{own[:_TYPED]}{GAP}{own[-_TYPED:]}"


def subject(text: str) -> set[str]:
    """The stems of the words that say what it is about."""
    words = terms.without_small_words(terms.words(re.sub(_DATE, " ", text)))
    return set(terms.stems(words)) - set(terms.stems(_FRAMING.split()))


def stems(text: str) -> set[str]:
    return set(terms.stems(terms.words(text)))


def has_literals_of(text: str, claim: str) -> bool:
    known = _run(text)
    return all(_run(each) in known or not _run(each).strip() for each in re.findall(_LITERAL, re.sub(_DATE, "", claim)))


def denies(text: str) -> bool:
    return bool(re.search(_NEGATION, text))


def in_its_sentence(quote: str, own: str) -> str:
    """A quote may start just after its "never"."""
    opening = " ".join(quote.split()[:2])
    return " ".join([quote, *(each for each in re.split(r"[.!?;]\s|\n", own) if holds(each, opening))])


def _run(text: str) -> str:
    return f" {' '.join(phrases.words(text))} "
