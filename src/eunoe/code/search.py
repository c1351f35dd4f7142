"""Searching code: the best region in each of the best files, with just enough lines to judge it by."""

from typing import NamedTuple

from eunoe.code import file_ranking, reply_limits, search_query, tokenizer
from eunoe.code.chunk_ranking import Region
from eunoe.code.index import Index
from eunoe.code.search_query import Term
from eunoe.text import terms

_LINES, _FEW_LINES = 14, 4  # for a hit near the best, and for the others
_NEAR = 0.8  # of the best score
_MAX_LINE = 200


class CodeHit(NamedTuple):
    """A file that matches a code search, with a snippet of its best region."""

    path: str
    start_line: int  # of the snippet
    end_line: int
    snippet: str
    symbol: str | None  # the definition that it is part of
    symbol_lines: tuple[int, int] | None
    also: list[str]  # other good places in the file, as `name:line`
    score: float


class CodeResults(NamedTuple):
    """One page of a code search's hits, with how many more there are."""

    results: list[CodeHit]
    more: int  # further files that have some word of the query
    next_offset: int | None
    unknown: list[str]  # words of the query that are in no file
    file_bytes: int  # of the whole files that the results are in


def search(index: Index, query: str, limit: int = 10, path: str = "", offset: int = 0) -> CodeResults:
    """Return one page of the best files for a query, each with a snippet. The very best get longer snippets."""
    reply_limits.validate_page(limit, offset)
    ranked = file_ranking.rank(index, search_query.parse(query), offset + limit, index.under(path))
    hits = reply_limits.truncate(
        _hit(index, each, ranked.shares, _LINES if n < 3 and each.score >= _NEAR * ranked.best[0].score else _FEW_LINES)
        for n, each in enumerate(ranked.best[offset:])
    )
    more = max(0, ranked.matching - offset - len(hits))
    written, missing = terms.words(query, query=True), {term.stem for term in ranked.unknown}
    unknown = [word for word, stem in zip(written, tokenizer.stems(written), strict=True) if stem in missing]
    sizes = sum(index.files[hit.path].size for hit in hits)
    return CodeResults(hits, more, offset + len(hits) if more else None, list(dict.fromkeys(unknown))[:10], sizes)


def _hit(index: Index, ranked: file_ranking.RankedFile, shares: dict[Term, float], length: int) -> CodeHit:
    lines = index.lines(ranked.file)
    best, *others = ranked.regions or [Region(0, 1, len(lines), None)]  # only its path matched
    start, end = _window(lines, best, shares, length)
    also: dict[str, int] = {}
    for region in others:
        if region.symbol and region.symbol != best.symbol and region.score >= 0.7 * best.score and len(also) < 3:
            also.setdefault(region.symbol.full_name, region.symbol.line)
    snippet = "\n".join(_shortened(line, shares) for line in lines[start - 1 : end])
    symbol, span = (best.symbol.full_name, (best.symbol.start, best.symbol.end)) if best.symbol else (None, None)
    listed = [f"{name}:{line}" for name, line in also.items()]
    return CodeHit(ranked.file.path, start, end, snippet, symbol, span, listed, round(ranked.score, 4))


def _shortened(line: str, shares: dict[Term, float]) -> str:
    """Cut a long line to the part with the query's rarest word. A Markdown paragraph is often one line."""
    if len(line) <= _MAX_LINE:
        return line
    lowered = line.lower()
    offsets = (lowered.find(term.stem.removesuffix("i")) for term in sorted(shares, key=lambda term: -shares[term]))
    at = next((offset for offset in offsets if offset >= 0), 0)
    return reply_limits.clip(line if at < _MAX_LINE - 40 else f"…{line[at - 60 :]}", _MAX_LINE)


def _window(lines: list[str], region: Region, shares: dict[Term, float], length: int) -> tuple[int, int]:
    """Return the first and last line to show of a matching range: all if short, else its start or its best part."""
    symbol = region.symbol
    if symbol and (symbol.end - symbol.start < length * 1.3 or region.start <= symbol.line == region.end):
        region = region._replace(start=symbol.start, end=symbol.end, is_named=True)  # a class's first line says little
    signature = region.symbol.line if region.symbol and region.start <= region.symbol.line <= region.end else None
    if region.end - region.start < length * 1.3:
        return region.start, region.end
    if region.is_named or not region.score:
        start = signature or region.start
    else:
        matched = {}
        for line in range(region.start, region.end + 1):
            tokens = tokenizer.tokenize(lines[line - 1])
            matched[line] = {term for term in shares for spelling, _ in term.spellings if f" {spelling} " in tokens}

        def score(first: int) -> float:
            inside = [term for line in range(first, first + length) for term in matched.get(line, ())]
            total = sum(shares[term] for term in shares if term in inside) + len(inside) / 100
            return total * 1.3 if first == signature else total

        start = max([line for line in matched if matched[line] or line == signature] or [region.start], key=score)
        context = 1 if start != signature and length > _FEW_LINES else 0
        start = max(region.start, min(start - context, region.end + 1 - length))
    end = min(start + length - 1, region.end)
    while start < end and not lines[start - 1].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    return start, end
