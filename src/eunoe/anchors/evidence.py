"""What differs between two versions of some code, in a few words; and whether a memory spoke of that."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from eunoe.anchors import assignments
from eunoe.anchors.source import squeeze
from eunoe.text import display

_MOST_COMPARED = 1500  # tokens, from where the two first differ: the comparison is quadratic
_SHOWN = 60  # characters of each side
_TELLING = r"(?<![\w.])\d+(?:\.\d+)*|[^\W\d]\w{5,}|[^\W\d]{0,4}[a-z][_A-Z]\w+"
_KEYWORDS = "return export import static public private function string number boolean default except finally switch"


class Difference(NamedTuple):
    was: str
    now: str
    line: int  # of the new text, from 0


def telling(text: str) -> set[str]:
    """The words and numbers that are too particular to be in both a memory and some code by chance."""
    found = re.findall(_TELLING, assignments.ungrouped(text))
    return {word.lower() for word in found}.difference(_KEYWORDS.split())


def between(old: str, new: str, said: set[str]) -> Difference:
    """The change that has most of the words `said`; or else the first that is more than punctuation."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    (a, a_rows), (b, b_rows) = _tokens(old_lines), _tokens(new_lines)
    start = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    compared = slice(start, start + _MOST_COMPARED)
    matcher = SequenceMatcher(None, a[compared], b[compared], autojunk=False)
    if not (hunks := [[n + start for n in span] for tag, *span in matcher.get_opcodes() if tag != "equal"]):
        return Difference("", "", 0)

    def worth(hunk: list[int]) -> tuple[int, bool]:
        differing = " ".join(a[hunk[0] : hunk[1]] + b[hunk[2] : hunk[3]])
        return len(said & telling(differing)), any(map(str.isalnum, differing))

    def row(tokens: list[str], rows: list[int], low: int, high: int) -> int:
        at = max(range(low, high), key=lambda n: (tokens[n].lower() in said, tokens[n][0].isalnum()), default=low)
        return rows[min(at, len(rows) - 1)] if rows else 0

    i, i_end, j, j_end = max(hunks, key=worth)
    was, now = old_lines[row(a, a_rows, i, i_end)], new_lines[line := row(b, b_rows, j, j_end)]
    if j == j_end and squeeze(now) in squeeze(old):  # a whole line went
        now = ""
    elif i == i_end and squeeze(was) in squeeze(new):
        was = ""
    return Difference(*around_change(was, now), line)


def successor(line: str, number: int, lines: list[str]) -> int:
    """The number of the line that one has become, if any plainly is that."""
    old = set(re.findall(r"\w+", line))
    likeness = [len(old & (new := set(re.findall(r"\w+", each[:500])))) / (len(old | new) or 1) for each in lines]
    best = max(range(len(lines)), key=lambda n: (likeness[n], -abs(n + 1 - number)))
    return best + 1 if len(old) > 2 and likeness[best] >= 0.6 else 0


def around_change(was: str, now: str) -> tuple[str, str]:
    """Long lines, cut to where they differ."""
    was, now = display.line(was), display.line(now)
    same = next((n for n, (x, y) in enumerate(zip(was, now, strict=False)) if x != y), min(len(was), len(now)))
    if max(len(was), len(now)) > _SHOWN and same > 25:
        cut = was.find(" ", same - 25, same) + 1 or same - 20
        was, now = f"…{was[cut:]}", f"…{now[cut:]}"
    return display.line(was, _SHOWN), display.line(now, _SHOWN)


def _tokens(lines: list[str]) -> tuple[list[str], list[int]]:
    pairs = [(token, row) for row, line in enumerate(lines) for token in squeeze(line).split() if token not in "()"]
    return [token for token, _ in pairs], [row for _, row in pairs]
