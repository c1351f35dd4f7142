"""A file cut into the pieces that search ranks: its definitions, and what lies between them."""

from itertools import pairwise
from typing import NamedTuple

from eunoe.code.outline import Symbol

_LONGEST = 50  # lines
_SHORTEST = 12  # a piece of a long stretch is not cut shorter than this


class Chunk(NamedTuple):
    start: int
    end: int
    symbol: int  # the position in the outline of the definition that it is part of, or -1


def split(lines: list[str], symbols: list[Symbol]) -> list[Chunk]:
    """In order, without overlap, and without blank lines at either end."""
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
    """The lines that start a new piece: a heading, else one after a blank line, else any."""
    cuts = []
    while high - low > (_SHORTEST * 2 if prose else _LONGEST):
        choices = range(low + _SHORTEST, min(low + _LONGEST, high - 3))
        after_blank = [line for line in choices if not lines[line - 2].strip()]
        headings = [line for line in after_blank if prose and _is_heading(lines[line - 1], lines[line])]
        if not headings and high - low <= _LONGEST:
            break
        cuts.append(low := headings[0] if headings else (after_blank or choices)[-1])
    return cuts


def _is_heading(line: str, below: str) -> bool:
    return line.startswith(("# ", "## ", "### ", "[")) or below.startswith(("===", "---", "~~~"))
