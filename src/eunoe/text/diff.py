"""Compare two versions of a text, in bounded time."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

_MAX_COMPARISONS = 1_000_000  # of one line with another, which is about 0.1 s at worst


class DiffLine(NamedTuple):
    """One line of a diff."""

    sign: Literal["+", "-", " ", "…"]  # "…" stands for unchanged lines that are left out
    text: str


class BoundedMatcher(SequenceMatcher[str]):
    """A matcher that skips the common start and end, and calls the rest replaced if it is too long to compare."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self.old, self.new = old, new

    def get_opcodes(self) -> list[Any]:
        old, new, shorter = self.old, self.new, min(len(self.old), len(self.new))
        head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
        tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
        old_end, new_end = len(old) - tail, len(new) - tail
        middle: list[Any] = [("replace", head, old_end, head, new_end)]
        if (old_end - head) * (new_end - head) <= _MAX_COMPARISONS:
            steps = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
            middle = [(tag, *(head + n for n in span)) for tag, *span in steps]
        if not middle:
            return []
        return [("equal", 0, head, 0, head), *middle, ("equal", old_end, len(old), new_end, len(new))]


def changed_lines(old: list[str], new: list[str], context: int = 2) -> list[DiffLine]:
    """Return the changed lines with `context` lines around them, and a "…" between hunks."""
    return [line for _, hunk in _hunks(old, new, context) for line in (DiffLine("…", ""), *hunk)][1:]


def unified(old: list[str], new: list[str], context: int = 3) -> list[str]:
    """Return the hunks of a unified diff, without the two lines that name the files."""
    return [row for header, hunk in _hunks(old, new, context) for row in (header, *map("".join, hunk))]


def _hunks(old: list[str], new: list[str], context: int) -> Iterator[tuple[str, list[DiffLine]]]:
    for steps in BoundedMatcher(old, new).get_grouped_opcodes(context):
        hunk = list[DiffLine]()
        for tag, a, b, c, d in steps:
            if tag == "equal":
                hunk += [DiffLine(" ", text) for text in old[a:b]]
            else:
                hunk += [DiffLine("-", text) for text in old[a:b]] + [DiffLine("+", text) for text in new[c:d]]
        yield f"@@ -{_range(steps[0][1], steps[-1][2])} +{_range(steps[0][3], steps[-1][4])} @@", hunk


def _range(start: int, stop: int) -> str:
    if stop - start == 1:
        return str(stop)
    return f"{start + 1 if stop > start else start},{stop - start}"
