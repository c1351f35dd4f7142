"""Split long text into passages, which are what search ranks."""

import re
from collections.abc import Iterator

MAX_LENGTH = 800  # characters: about a paragraph, and some 200 tokens for the model
_BREAK_AT_HEADING = 400
_SHORTEST_TAIL = 160

Span = tuple[int, int]


def split(text: str) -> list[Span]:
    """Split a text into passages of about a paragraph, at line ends if possible, and return their offsets."""
    spans: list[Span] = []
    start = 0
    for begin, end in _lines(text):
        heading = text.startswith("#", begin) and begin - start > _BREAK_AT_HEADING
        if begin > start and (heading or end - start > MAX_LENGTH):
            spans.append((start, begin))
            start = begin
    if spans and len(text) - start < _SHORTEST_TAIL:
        start = spans.pop()[0]
    return [*spans, (start, len(text))]


def _lines(text: str) -> Iterator[Span]:
    """Yield the span of each line. An overlong one is cut after a sentence, else at a space, else anywhere."""
    for line in re.finditer(r"[^\n]*\n|[^\n]+", text):
        begin, end = line.span()
        while end - begin > MAX_LENGTH:
            low, high = begin + MAX_LENGTH // 2, begin + MAX_LENGTH
            sentence = max(text.rfind(mark, low, high) for mark in (". ", "。", "! ", "? "))
            cut = sentence + 1 or text.rfind(" ", low, high) + 1 or high
            yield begin, cut
            begin = cut
        yield begin, end
