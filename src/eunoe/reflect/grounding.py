"""Checks that what a model wrote is grounded in what was said. These compare words, and know nothing of meaning."""

import re

from eunoe.reflect.unread_turns import GAP
from eunoe.store import phrase_digests
from eunoe.text import fences, stopwords, terms

_MIN_WORDS = 3
_TYPED = 500  # characters at either end of a long prompt. What lies between is more likely pasted
# Words that phrase a remark as a rule, and say nothing about its subject.
_FRAMING = (
    "user users prefer preferred preference want ask said use used always never must should instead rather avoid only "
    "project repo repository rule policy convention keep don reason "
    "usuario prefiere quiere usar usa uses siempre nunca debe evitar proyecto regla motivo"
)
_NEGATION = (
    r"(?i)\b(?:not|never|avoid|stop|without|instead|rather|cannot|dont|no(?= \w)|nunca|jam[aá]s|sin|evit\w+|deja de"
    r"|e[nm] (?:vez|lugar) de|não|sem|jamais|pas|sans|nicht|nie|kein\w*|ohne|non(?= \w)|не)\b|n['’]t"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)"
)
# A model is asked to work dates out, so nobody need have said them.
_DATE = rf"(?i)\d{{4}}-\d\d-\d\d|\b20\d\d\b|\b(?:{_MONTH} \d\d?(?:st|nd|rd|th)?|\d\d? {_MONTH})\b"
# Code, addresses, paths, options and numbers: what a reader would act on to the letter.
_LITERAL = (
    r"`[^`\n]+`|\b\w+://[^\s)]+|(?<!\S)--?[a-zA-Z][\w-]*|(?<![\w@-])[\w@-]{2,}+(?:[./][\w@-]++)*\.[a-z]{2,}\b|\b\d{2,}"
)
_THOUSANDS = r"(?<=\d)[,.](?=\d{3}\b)"  # 12,000 and 12.000 are 12000
_STEM = 5  # letters, which the forms of a word mostly share in any language, and so do "migración" and "migration"


def is_quotable(text: str) -> bool:
    """Return whether a text has enough words to be quoted as evidence."""
    return len(re.findall(r"\w+", text)) >= _MIN_WORDS or (not text.isascii() and len(_normalise(text).split()) > 4)


def contains(text: str, quote: str) -> bool:
    """Return whether the text has the quote word for word, whatever the case, punctuation, wrapping or Markdown."""
    return any(_normalise(quote) in _normalise(part) for part in text.split(GAP))


def own_words(prompt: str) -> str:
    """Return a prompt without the text that it marks as somebody else's: fenced, quoted with ">", or in tags."""
    marked = r"^[ \t]*>[^\n]*|^[ \t]*<(?P<tag>[\w-]{1,40})[^<>\n]{0,200}>\s*?\n.*?(?:</(?P=tag)>|\Z)"
    return re.sub(f"(?ms){fences.TYPED}|{marked}", GAP, prompt)


def surely_typed(own: str) -> str:
    """Return the user's text with the middle cut out if it is long, since that was more likely pasted than typed."""
    return own if len(own) <= 3 * _TYPED else f"{own[:_TYPED]}{GAP}{own[-_TYPED:]}"


def subject_stems(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about."""
    words = terms.without_stopwords(terms.words(re.sub(_DATE, " ", text)))
    return _stems(words) - _stems(_FRAMING.split())


def stems(text: str) -> set[str]:
    return _stems(terms.words(text))


def is_translation(claim: str, said: str) -> bool:
    """Return whether two texts seem to be in different languages."""
    guesses = {stopwords.guess_language(terms.words(t)) or ("english" if t.isascii() else "") for t in (claim, said)}
    return len(guesses) > 1


def has_literals_of(text: str, claim: str) -> bool:
    """Return whether the text has every piece of code, URL, path, option and number that the claim has."""
    known = _normalise(re.sub(_THOUSANDS, "", text))
    literals = re.findall(_LITERAL, re.sub(_THOUSANDS, "", re.sub(_DATE, "", claim)))
    return all(_normalise(each) in known or not _normalise(each).strip() for each in literals)


def has_negation(text: str) -> bool:
    return bool(re.search(_NEGATION, text))


def with_sentence(quote: str, own: str) -> str:
    """Return the quote plus each sentence of the text `own` with its first two words, in case "never" precedes it."""
    first_words = " ".join(quote.split()[:2])
    return " ".join([quote, *(each for each in re.split(r"[.!?;]\s|\n+", own) if contains(each, first_words))])


def is_asserted(quote: str, own: str) -> bool:
    """Return whether the user's text `own` states the quote outside any question or quotation marks."""
    sentences = re.split(r"(?<=[.!?])\s+|\n\s*\n", own)
    stated = " ".join(GAP if each.rstrip().endswith(("?", "？")) else each for each in sentences)
    cited = re.findall(r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»', own)
    return contains(stated, quote) and not any(contains(each, quote) for each in cited)


def _stems(words: list[str]) -> set[str]:
    return {stem[:_STEM] if stem.isalpha() else stem for stem in terms.stems(words)}


def _normalise(text: str) -> str:
    return f" {' '.join(phrase_digests.words(text))} "
