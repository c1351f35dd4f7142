"""Ranking files for a query. The weights were set on labelled questions (docs/measurements.md)."""

import heapq
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from eunoe.code import chunk_ranking, file_roles, tokenizer
from eunoe.code.chunk_ranking import Region
from eunoe.code.index import CodeFile, Index
from eunoe.code.search_query import OTHER_SPELLING, CodeQuery, Term

# BM25's weight, k1 and b, for a file's text and for the names that it defines.
_FIELDS: dict[tokenizer.PostingKind, tuple[float, float, float]] = {"t": (1, 2, 0.4), "n": (0.3, 1, 0.3)}
_FILE_NAME, _FOLDER, _WHOLE_FILE_NAME = 0.7, 0.25, 0.2
_IMPORTED = 0.08  # for each e-fold of the files that import it
_PRIVATE, _OLDER_VERSION = 0.85, 0.65
_EXTRA_RERANKED = 20  # files beyond those asked for


class RankedFile(NamedTuple):
    """A file with its score for a query."""

    score: float
    file: CodeFile
    regions: list[Region]  # best first


class Ranking(NamedTuple):
    """The best files for a query, and the term weights that ranked them."""

    best: list[RankedFile]
    matching: int  # files with any term of the query
    shares: dict[Term, float]  # of the query's weight
    unknown: list[Term]  # in no file


def rank(index: Index, query: CodeQuery, limit: int, within: list[CodeFile]) -> Ranking:
    """Return the best `limit` files of `within` for a query: scored by BM25 and path, then reranked by their chunks."""
    counts = {(term, kind): _counts(index, term, kind) for term in query.terms for kind in _FIELDS}
    idf = {term: term.weight * _idf(len(counts[term, "t"]), len(index.copies)) for term in query.terms}
    shares = {term: each / sum(idf.values()) for term, each in idf.items()}
    by_content, by_path = _content_scores(index, shares, counts), _path_scores(within, shares)
    matching = (file for file in within if file.content_id in by_content or file.terms in by_path)
    rough = {file: by_content.get(file.content_id, 0) + by_path.get(file.terms, 0) for file in matching}
    defining = {file.content_id for name in query.names for file in index.files_with(name.name, "d")}
    weight = file_roles.WEIGHTS | dict.fromkeys(query.asks_for, 1)
    first = {file: (rough[file] + (1 if file.content_id in defining else 0)) * weight[file.role] for file in rough}
    # Among equals the path decides, so that the order never depends on how the index came to be.
    candidates = heapq.nsmallest(max(limit, 10) + _EXTRA_RERANKED, rough, key=lambda file: (-first[file], file.path))
    priors, ranked = _Priors(index, query), []
    for file in candidates:
        bonus, found = chunk_ranking.score_file(index, file, query, shares)
        score = (rough[file] + bonus + priors.import_bonus(file)) * weight[file.role] * priors.discount(file)
        ranked.append(RankedFile(score, file, found))
    ranked.sort(key=lambda each: (-each.score, each.file.path))
    return Ranking(ranked[:limit], len(rough), shares, [term for term in shares if not counts[term, "t"]])


def _idf(matching: int, contents: int) -> float:
    """Return BM25's IDF with a floor, since in a small package the word that matters is often in most files."""
    return 0.6 + math.log(1 + (contents - matching + 0.5) / (matching + 0.5)) if matching else 1


def _counts(index: Index, term: Term, kind: tokenizer.PostingKind) -> dict[int, float]:
    live = index.copies
    found: dict[int, float] = {}
    for spelling, weight in term.spellings:
        for count, ids in index.postings(spelling, kind):
            found.update({id: found.get(id, 0) + count * weight for id in ids if id in live})
    return found


def _content_scores(
    index: Index, shares: dict[Term, float], counts: dict[tuple[Term, tokenizer.PostingKind], dict[int, float]]
) -> dict[int, float]:
    """Return each file content's BM25 score, by id, over its text and the names that it defines."""
    lengths = {id: files[0].length for id, files in index.copies.items()}
    average = sum(lengths.values()) / max(len(lengths), 1) or 1
    scores: dict[int, float] = {}
    for term, share in shares.items():
        for kind, (weight, k, b) in _FIELDS.items():
            most, fixed, by_length = weight * share, k * (1 - b), k * b / average
            for id, count in counts[term, kind].items():
                scores[id] = scores.get(id, 0) + most * count / (count + fixed + by_length * lengths[id])
    return scores


def _path_scores(files: list[CodeFile], shares: dict[Term, float]) -> dict[str, float]:
    """Return a score for each path that has terms of the query. A match in the file's name counts most."""
    paths = {file.terms for file in files}
    known = sorted(set(" ".join(paths).split()))
    likeness = [{f" {stem} ": like for stem, like in _similar_stems(term, known)} for term in shares]

    @cache
    def likes(part: str) -> list[float]:
        return [max([each for stem, each in like.items() if stem in part], default=0) for like in likeness]

    scores = {}
    for path in {path for like in likeness for stem in like for path in paths if stem in path}:
        folders, name = path.split("/")
        weighed = zip(shares.values(), likes(name), likes(folders), strict=True)
        score = sum([share * max(_FILE_NAME * in_name, _FOLDER * in_folder) for share, in_name, in_folder in weighed])
        scores[path] = score + _WHOLE_FILE_NAME * chunk_ranking.name_coverage(name.split(), sum(likes(name)))
    return scores


def _similar_stems(term: Term, stems: list[str]) -> Iterator[tuple[str, float]]:
    """Yield a term's abbreviations, and the sorted `stems` that are its prefix or start with it, each with a weight."""
    start = term.stem[:4]
    yield from ((other, OTHER_SPELLING) for other in term.others)
    for stem in takewhile(lambda stem: stem[:4] == start, islice(stems, bisect_left(stems, start), None)):
        if stem.startswith(term.stem) or term.stem.startswith(stem):
            yield stem, 1 if stem == term.stem else OTHER_SPELLING


class _Priors:
    """The parts of a file's score that do not depend on its text."""

    def __init__(self, index: Index, query: CodeQuery) -> None:
        self._index, self._asked = index, {term.stem for term in query.terms}
        self._names = Counter(file.terms.rpartition("/")[2] for file in index.files.values() if file.role == "source")
        self._is_older = cache(self._has_newer)

    def import_bonus(self, file: CodeFile) -> float:
        """Return a score bonus that grows with the number of source files that import a module of this file's name."""
        importers = self._index.files_with(tokenizer.module_name(file.path), "i") if file.role == "source" else []
        namesakes = self._names[file.terms.rpartition("/")[2]] or 1
        return _IMPORTED * math.log(1 + sum(each.role == "source" for each in importers) / namesakes)

    def discount(self, file: CodeFile) -> float:
        """Return a factor for a file's score: below 1 in a folder such as `_private/` or an outdated `v1/`, else 1."""
        weight = _PRIVATE if "/_" in f"/{file.path}".rpartition("/")[0] else 1
        found = re.match(r"(.*/|)v(\d{1,3})/", file.path)
        if found and f"v{found[2]}" not in self._asked and self._is_older(found[1], int(found[2])):
            weight *= _OLDER_VERSION
        return weight

    def _has_newer(self, parent: str, number: int) -> bool:
        """Return whether `v1/` has a `v2/` beside it, or is an earlier copy of the folder that it lies in."""
        files, own, following = self._index.files, f"{parent}v{number}/", f"{parent}v{number + 1}/"
        twins = sum(parent + path[len(own) :] in files for path in files if path.startswith(own))
        return twins > 3 or any(path.startswith(following) for path in files)
