"""Searching the files by words, with the memories' terms and scores. They are few, so each search reads them."""

import heapq
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.files import document
from eunoe.files.document import Unreadable
from eunoe.files.shelf import Shelf
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.recall import snippets, words
from eunoe.recall.words import Word
from eunoe.text import display, intake, passages, terms

_BESIDE, _WORTH_POINTING_TO = 3, 0.5  # files named beside memories, and the share of a query that they must have
_LOOKED_INTO = 60  # files, and then passages, of those that seem to have most of the query


class Hit(NamedTuple):
    path: str
    description: str
    snippet: str
    score: float


def search(shelf: Shelf, query: str, limit: int = 10, *, coverage: float = 0) -> list[Hit]:
    """The best first. `coverage` is the share of the query's weight that a passage must have."""
    if not query.strip():
        raise Invalid("Give some words to search for.")
    if not shelf.paths:
        return []
    here = shelf.here
    asked = words.parse(here.db, query[: intake.QUERY], repair=False, own_aliases=here.settings.aliases)
    best: dict[str, tuple[float, str, str]] = {}
    for path, description, passage in _likely(shelf, asked, coverage, max(_LOOKED_INTO, limit * 3)):
        held = terms.for_index(terms.words(f"{_name(path)} {description} {passage}"))[0]
        counts = words.counts(asked, f" {' '.join(held)} ")
        score = words.score(asked, counts, len(passage))
        if words.coverage(asked, counts) >= coverage and score > best.get(path, (0,))[0]:
            best[path] = score, description, passage
    ranked = sorted(best.items(), key=lambda each: -each[1][0])[:limit]
    return [
        Hit(path, display.line(description), snippets.excerpt(passage, asked, 200), round(score, 4))
        for path, (score, description, passage) in ranked
    ]


def beside_memories(here: Workspace, query: str, only: Only) -> list[Hit]:
    """The files that a search of memories should point to."""
    shelf = _beside(here, only)
    return search(shelf, query, _BESIDE, coverage=_WORTH_POINTING_TO) if shelf else []


def by_pattern(here: Workspace, pattern: str, limit: int, only: Only) -> list[Hit]:
    """In the redacted text, so that no pattern can feel out a secret."""
    from eunoe.recall.patterns import Pattern

    shelf, compiled = _beside(here, only), Pattern(pattern)
    hits = (
        Hit(each.path, display.line(each.front.description), excerpt, 1)
        for each in (shelf.documents() if shelf else ())
        if (excerpt := compiled.excerpt(each.front.description, each.body, 200)) is not None
    )
    return list(islice(hits, limit))


def _beside(here: Workspace, only: Only) -> Shelf | None:
    """Files have no type, scope or date to filter by."""
    return None if only.type or only.scope or only.since or only.until else Shelf(here, everywhere=only.all_projects)


def _likely(shelf: Shelf, asked: list[Word], coverage: float, most: int) -> list[tuple[str, str, str]]:
    """Passages by how much of the query they seem to have. Looking for a stem's start is far quicker than stemming."""
    starts = [{_start(each.split()[0]) for each in (word.typed, *word.terms)} for word in asked]

    def seeming(text: str) -> tuple[float, float]:
        text = terms.fold(text).casefold().replace("_", "")
        counts = [max(map(text.count, each)) for each in starts]
        return words.coverage(asked, counts), words.score(asked, counts, len(text))

    files, found = [], []
    for path in shelf.paths:
        with suppress(Unreadable):  # redacting is most of the cost, so it waits until a file is among the likeliest
            raw = document.read(shelf.home, path)
            files.append((seeming(f"{_name(path)} {document.unredacted(path, raw)}"), path, raw))
    for (share, _), path, raw in heapq.nlargest(most, files):
        if share and share >= coverage:
            each = document.parse(path, raw)
            body, about = each.body, each.front.description
            pieces = (body[start:stop] for start, stop in passages.split(body))
            found += heapq.nlargest(3, ((seeming(f"{_name(path)} {about} {p}"), path, about, p) for p in pieces))
    return [(path, about, piece) for _, path, about, piece in heapq.nlargest(most, found)]


def _start(term: str) -> str:
    """A stem's last letter may not be the word's, and C++ is spelled out."""
    return term[:-1] if term.endswith("i") and len(term) > 3 else term.removesuffix("plusplus").removesuffix("sharp")


def _name(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]
