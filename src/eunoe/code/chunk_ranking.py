"""Reranking one file for a query: scoring its chunks and definitions to find the best lines."""

from typing import NamedTuple

from eunoe.code import tokenizer
from eunoe.code.index import CodeFile, Index
from eunoe.code.outline import Symbol
from eunoe.code.search_query import CodeQuery, QueryName, Term

_BEST_CHUNKS = (0.6, 0.18, 0.09)  # what the best three add to their file
_TYPICAL_CHUNK = 600  # characters of terms
_PHRASE, _QUOTE = 0.4, 1.0
_IN_NAME, _WHOLE_NAME = 0.4, 0.2
_NAMES_READ = 12  # chunks of a file
_DEFINES = 2.0
_FIRST_WORDS = 0.2  # a file's first words often say what it is for


class Region(NamedTuple):
    """A range of lines, scored for a query."""

    score: float
    start: int
    end: int
    symbol: Symbol | None
    is_named: bool = False  # it is the definition of a name in the query


def score_file(index: Index, file: CodeFile, query: CodeQuery, shares: dict[Term, float]) -> tuple[float, list[Region]]:
    """Return what a file's chunks and definitions add to its score, and its matching line ranges, best first."""
    symbols, chunks = index.parts(file)
    texts = index.chunk_terms(file)
    found = []
    scores = _chunk_scores(texts, query, shares)
    for n, score in sorted(scores.items(), key=lambda each: (-each[1], each[0]))[:_NAMES_READ]:
        start, end, position = chunks[n]
        symbol = symbols[position] if position >= 0 else None
        found.append(Region(score + (_name_score(symbol, shares) if symbol else 0), start, end, symbol))
    found.sort(key=_order)
    score = sum(weight * region.score for weight, region in zip(_BEST_CHUNKS, found, strict=False))
    score += _FIRST_WORDS * sum(share for term, share in shares.items() if f" {term.stem} " in texts[0][:400])
    fits = [(fit, symbol) for name in query.names for symbol in symbols if (fit := _fit(symbol, name, file))]
    if fits and found:
        # A definition leads if it was asked for alone. Among other words, it gains on its own chunks.
        for fit, symbol in fits:
            own = max((region.score for region in found if region.symbol == symbol), default=0)
            lead = found[0].score if len(query.names) == 1 and query.names[0].sureness > 0.3 else own
            found.append(Region(lead + fit, symbol.start, symbol.end, symbol, is_named=True))
        score += _DEFINES * max(fit for fit, _ in fits)
    return score, sorted(found, key=_order)


def name_coverage(name: list[str], matched: float) -> float:
    """Return the share of a name's terms that `matched` is, at most 1. A compound's joined form is not counted."""
    return min(1, matched / max(len(name) - 1, 1))


def _order(region: Region) -> tuple[float, int]:
    return -region.score, region.start


def _chunk_scores(texts: list[str], query: CodeQuery, shares: dict[Term, float]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for term, share in shares.items():
        counts: dict[int, float] = {}
        for spelling, weight in term.spellings:
            spaced = f" {spelling} "
            for n, text in enumerate(texts):
                if spaced in text:
                    counts[n] = counts.get(n, 0) + weight * text.count(spaced)
        for n, count in counts.items():
            scores[n] = scores.get(n, 0) + share * count / (count + 0.5 + 0.5 * len(texts[n]) / _TYPICAL_CHUNK)
    by_stem = {term.stem: share for term, share in shares.items()}
    phrases = [(f" {a} {b} ", _PHRASE * (by_stem[a] + by_stem[b]) / 2) for a, b in query.phrases]
    if query.whole.count(" ") > 3 and not query.names:
        phrases.append((query.whole, _QUOTE))
    for phrase, weight in phrases:
        scores |= {n: score + weight for n, score in scores.items() if phrase in texts[n]}
    return scores


def _name_score(symbol: Symbol, shares: dict[Term, float]) -> float:
    own, owner = tokenizer.tokenize(symbol.name).split(), tokenizer.tokenize(symbol.owner).split()
    matched, around = [], 0.0
    for term, share in shares.items():
        if term.stem in own or any(other in own for other in term.others):
            matched.append(share)
        elif term.stem in owner:
            around += share / 2
    total = sum(matched)
    return float(_IN_NAME * (total + around) + _WHOLE_NAME * name_coverage(own, len(matched)) * total**0.5)


def _fit(symbol: Symbol, name: QueryName, file: CodeFile) -> float:
    """Return how likely it is, from 0 to 1, that a word of the query names this definition."""
    if tokenizer.name_key(symbol.name) != tokenizer.name_key(name.name):
        return 0
    fit = name.sureness * (1 if symbol.name == name.name else 0.9 if symbol.name.strip("$_#") == name.name else 0.4)
    if name.owner:
        fit *= 1 if f".{symbol.owner}".endswith(f".{name.owner}") else 0.6 if name.owner in file.path else 0.3
    elif symbol.is_member:
        fit *= 0.4 if "." in symbol.owner else 0.6
    return fit * (0.7 if symbol.kind in ("variable", "prototype") else 1)
