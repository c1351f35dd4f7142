"""Choosing the part of a matched passage that is worth showing."""

import re
from itertools import accumulate

from eunoe.retrieval.lexical import QueryWord
from eunoe.retrieval.ranking import Match
from eunoe.text import display, terms


def snippet(match: Match, query: list[QueryWord], length: int) -> str:
    """Return the excerpt of a matched memory's best passage."""
    return excerpt(match.memory.content[match.start : match.stop], query, length)


def excerpt(passage: str, query: list[QueryWord], length: int) -> str:
    """Return up to `length` characters of a passage, as plain text, starting where they hold most of the query."""
    whole = display.strip_markdown(passage)
    if len(whole) <= length:
        return whole
    pieces = [piece for line in passage.split("\n") for piece in _pieces(display.strip_markdown(line), length // 2)]
    stemmed = [set(terms.for_index(terms.words(piece))[0]) for piece in pieces]
    matched = [{word for word in query if not stems.isdisjoint(word.terms)} for stems in stemmed]

    def weight_from(first: int) -> float:
        ends = accumulate(len(piece) + 1 for piece in pieces[first:])
        found = {word for end, words in zip(ends, matched[first:], strict=True) if end <= length for word in words}
        return sum(word.weight for word in sorted(found))

    first = max(range(len(pieces)), key=weight_from)
    return display.line(("… " if first else "") + " ".join(pieces[first:]), length)


def _pieces(line: str, longest: int) -> list[str]:
    """Split a line into sentences, and long ones at spaces."""
    sentences = re.split(r"(?<=[.!?。]) ", line)
    return [part.strip() for each in sentences for part in re.findall(rf".{{1,{longest}}}(?: |$)|.{{{longest}}}", each)]
