"""Searching memory files by words, with the memories' terms and scores. They are few, so each search reads them."""

import heapq
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.files import document
from eunoe.files.document import UnreadableFile
from eunoe.files.visibility import VisibleFiles
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import lexical, snippets
from eunoe.retrieval.lexical import QueryWord
from eunoe.text import display, intake, passages, terms

_MAX_BESIDE, _MIN_COVERAGE = 3, 0.5  # files named beside memories, and the share of a query that they must have
_MAX_CANDIDATES = 60  # files, and then passages, of those that seem to have most of the query


class FileHit(NamedTuple):
    """One memory file that a search found, with the passage that matched."""

    path: str
    description: str
    snippet: str
    score: float


def search(visible: VisibleFiles, query: str, limit: int = 10, *, coverage: float = 0) -> list[FileHit]:
    """Return the memory files that best match a query. `coverage` is the least share of it that a hit must have."""
    if not query.strip():
        raise Invalid("Give some words to search for.")
    if not visible.paths:
        return []
    here = visible.here
    words = lexical.parse_query(here.db, query[: intake.MAX_QUERY], repair=False, own_aliases=here.settings.aliases)
    best: dict[str, tuple[float, str, str]] = {}
    for path, description, passage in _candidates(visible, words, coverage, max(_MAX_CANDIDATES, limit * 3)):
        indexed = terms.for_index(terms.words(f"{_file_name(path)} {description} {passage}"))[0]
        counts = lexical.counts(words, f" {' '.join(indexed)} ")
        score = lexical.score(words, counts, len(passage))
        if lexical.coverage(words, counts) >= coverage and score > best.get(path, (0,))[0]:
            best[path] = score, description, passage
    ranked = sorted(best.items(), key=lambda each: -each[1][0])[:limit]
    return [
        FileHit(path, display.line(description), snippets.excerpt(passage, words, 200), round(score, 4))
        for path, (score, description, passage) in ranked
    ]


def beside_memories(here: Workspace, query: str, only: Only) -> list[FileHit]:
    """Return the few files that match well enough to be named beside the results of a memory search."""
    visible = _files_for(here, only)
    return search(visible, query, _MAX_BESIDE, coverage=_MIN_COVERAGE) if visible else []


def by_pattern(here: Workspace, pattern: str, limit: int, only: Only) -> list[FileHit]:
    """Return the files that match a regular expression. It sees redacted text, so it cannot probe for a secret."""
    from eunoe.retrieval.regex_search import TimedPattern

    visible, compiled = _files_for(here, only), TimedPattern(pattern)
    hits = (
        FileHit(each.path, display.line(each.front.description), excerpt, 1)
        for each in (visible.documents() if visible else ())
        if (excerpt := compiled.excerpt(each.front.description, each.body, 200)) is not None
    )
    return list(islice(hits, limit))


def _files_for(here: Workspace, only: Only) -> VisibleFiles | None:
    """Return the files to search, or None if the filter has a type, scope or date, which files lack."""
    is_filtered = only.type or only.scope or only.since or only.until
    return None if is_filtered else VisibleFiles(here, everywhere=only.all_projects)


def _candidates(
    visible: VisibleFiles, words: list[QueryWord], coverage: float, limit: int
) -> list[tuple[str, str, str]]:
    """Return the passages likeliest to match, with path and description, by a quick count of the stems' prefixes."""
    starts = [{_stem_prefix(each.split()[0]) for each in (word.typed, *word.terms)} for word in words]

    def estimate(text: str) -> tuple[float, float]:
        text = terms.fold(text).casefold().replace("_", "")
        counts = [max(map(text.count, each)) for each in starts]
        return lexical.coverage(words, counts), lexical.score(words, counts, len(text))

    files, found = [], []
    for path in visible.paths:
        with suppress(UnreadableFile):  # redacting is most of the cost, so it waits until a file is among the likeliest
            raw = document.read_bytes(visible.home, path)
            files.append((estimate(f"{_file_name(path)} {document.decode_unredacted(path, raw)}"), path, raw))
    for (share, _), path, raw in heapq.nlargest(limit, files):
        if share and share >= coverage:
            each = document.parse(path, raw)
            body, about = each.body, each.front.description
            pieces = (body[start:stop] for start, stop in passages.split(body))
            found += heapq.nlargest(3, ((estimate(f"{_file_name(path)} {about} {p}"), path, about, p) for p in pieces))
    return [(path, about, piece) for _, path, about, piece in heapq.nlargest(limit, found)]


def _stem_prefix(term: str) -> str:
    """Return the prefix that every form of a stemmed word has, as `stud` for `studi`, and `c` for `cplusplus`."""
    return term[:-1] if term.endswith("i") and len(term) > 3 else term.removesuffix("plusplus").removesuffix("sharp")


def _file_name(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]
