"""Splitting a file into the chunks that search ranks: its definitions, and what lies between them."""

from itertools import pairwise
from typing import NamedTuple

from eunoe.code.outline import Symbol

_MAX_LINES = 50
_MIN_LINES = 12  # a piece of a long stretch is not cut shorter than this


class Chunk(NamedTuple):
    """A range of a file's lines, inclusive."""

    start: int
    end: int
    symbol: int  # the position in the outline of the definition that it is part of, or -1


def split(lines: list[str], symbols: list[Symbol]) -> list[Chunk]:
    """Return a file's chunks in order, without overlap, and without blank lines at either end."""
    owners = [-1] * (len(lines) + 1)
    for n, symbol in enumerate(symbols):
        # A run of one-line constants reads better as one piece.
        if symbol.kind in ("function", "method", "class", "type") or symbol.end - symbol.start > 1:
            owners[symbol.start : symbol.end + 1] = [n] * (symbol.end + 1 - symbol.start)
    edges = [1, *(line for line in range(2, len(lines) + 1) if owners[line] != owners[line - 1]), len(lines) + 1]
    chunks = []
    for low, high in pairwise(edges):
        for start, end in pairwise([low, *_cuts(lines, low, high, prose=not symbols), high]):
            while start < end and not lines[start - 1].strip():
                start += 1
            while start < end and not lines[end - 2].strip():
                end -= 1
            if start < end:
                chunks.append(Chunk(start, end - 1, owners[start]))
    return chunks


def _cuts(lines: list[str], low: int, high: int, *, prose: bool) -> list[int]:
    """Return the lines at which to split the range `low:high` if it is long: at a heading, or after a blank line."""
    cuts = []
    while high - low > (_MIN_LINES * 2 if prose else _MAX_LINES):
        choices = range(low + _MIN_LINES, min(low + _MAX_LINES, high - 3))
        after_blank = [line for line in choices if not lines[line - 2].strip()]
        headings = [line for line in after_blank if prose and _is_heading(lines[line - 1], lines[line])]
        if not headings and high - low <= _MAX_LINES:
            break
        low = headings[0] if headings else (after_blank or choices)[-1]
        cuts.append(low)
    return cuts


def _is_heading(line: str, below: str) -> bool:
    return line.startswith(("# ", "## ", "### ", "[")) or below.startswith(("===", "---", "~~~"))
