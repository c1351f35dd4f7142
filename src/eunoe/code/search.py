"""Searching code: the best place in each of the best files, with just enough lines to judge it by."""

from typing import NamedTuple

from eunoe.code import bounds, question, ranking, words
from eunoe.code.index import Index
from eunoe.code.places import Place
from eunoe.code.question import Term
from eunoe.text import terms

_LINES, _FEW_LINES = 14, 4  # for a hit near the best, and for the others
_NEAR = 0.8
_LONGEST_LINE = 200


class Hit(NamedTuple):
    path: str
    start_line: int  # of the snippet
    end_line: int
    snippet: str
    symbol: str | None  # the definition that it is part of
    symbol_lines: tuple[int, int] | None
    also: list[str]  # other good places in the file, as `name:line`
    score: float


class Found(NamedTuple):
    results: list[Hit]
    more: int  # further files that have some word of the query
    next_offset: int | None
    unknown: list[str]  # words of the query that are in no file
    file_bytes: int  # of the whole files that the results are in


def search(index: Index, query: str, limit: int = 10, path: str = "", offset: int = 0) -> Found:
    bounds.check(limit, offset)
    ranked = ranking.rank(index, question.read(query), offset + limit, index.under(path))
    hits = bounds.fitting(
        _hit(index, each, ranked.shares, _LINES if n < 3 and each.score >= _NEAR * ranked.best[0].score else _FEW_LINES)
        for n, each in enumerate(ranked.best[offset:])
    )
    more = max(0, ranked.matching - offset - len(hits))
    written, missing = terms.words(query, query=True), {term.stem for term in ranked.unknown}
    unknown = {word: 0 for word, stem in zip(written, words.stems(written), strict=True) if stem in missing}
    sizes = sum(index.files[hit.path].size for hit in hits)
    return Found(hits, more, offset + len(hits) if more else None, list(unknown)[:10], sizes)


def _hit(index: Index, ranked: ranking.Ranked, shares: dict[Term, float], length: int) -> Hit:
    lines = index.lines(ranked.file)
    best, *others = ranked.places or [Place(0, 1, len(lines), None)]  # only its path matched
    start, end = _window(lines, best, shares, length)
    also: dict[str, int] = {}
    for place in others:
        if place.symbol and place.symbol != best.symbol and place.score >= 0.7 * best.score and len(also) < 3:
            also.setdefault(place.symbol.full_name, place.symbol.line)
    return Hit(
        ranked.file.path,
        start,
        end,
        "\n".join(_shortened(line, shares) for line in lines[start - 1 : end]),
        best.symbol.full_name if best.symbol else None,
        (best.symbol.start, best.symbol.end) if best.symbol else None,
        [f"{name}:{line}" for name, line in also.items()],
        round(ranked.score, 4),
    )


def _shortened(line: str, shares: dict[Term, float]) -> str:
    """Of a long line, the part with the question's rarest word. A paragraph of Markdown is often one line."""
    if len(line) <= _LONGEST_LINE:
        return line
    lowered = line.lower()
    places = (lowered.find(term.stem.removesuffix("i")) for term in sorted(shares, key=lambda term: -shares[term]))
    at = next((place for place in places if place >= 0), 0)
    return bounds.clipped(line if at < _LONGEST_LINE - 40 else f"…{line[at - 60 :]}", _LONGEST_LINE)


def _window(lines: list[str], place: Place, shares: dict[Term, float], length: int) -> tuple[int, int]:
    """All of a short place. Of a long one, its signature or else the stretch with most of the question in it."""
    if (symbol := place.symbol) and (
        symbol.end - symbol.start < length * 1.3 or place.start <= symbol.line == place.end
    ):
        place = place._replace(start=symbol.start, end=symbol.end, is_named=True)  # a class's first line says little
    signature = place.symbol.line if place.symbol and place.start <= place.symbol.line <= place.end else None
    if place.end - place.start < length * 1.3:
        return place.start, place.end
    if place.is_named or not place.score:
        start = signature or place.start
    else:
        held = {
            line: {term for term in shares for spelling, _ in term.spellings if f" {spelling} " in said}
            for line in range(place.start, place.end + 1)
            for said in [words.of(lines[line - 1])]
        }

        def worth(first: int) -> float:
            inside = [term for line in range(first, first + length) for term in held.get(line, ())]
            return (sum(shares[term] for term in shares if term in inside) + len(inside) / 100) * (
                1 + 0.3 * (first == signature)
            )

        start = max([line for line in held if held[line] or line == signature] or [place.start], key=worth)
        start = max(place.start, min(start - (start != signature and length > _FEW_LINES), place.end + 1 - length))
    end = min(start + length - 1, place.end)
    while start < end and not lines[start - 1].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    return start, end
