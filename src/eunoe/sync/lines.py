"""The merge rule for a memory file: line by line, keeping both sides where they differ, with no markers."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from eunoe.sync.records import File
from eunoe.sync.rule import Graph

_MOST_PAIRS = 25_000_000  # of lines to compare; past that, whole texts are put one after the other


def resolve(versions: Iterable[File]) -> tuple[str | None, list[str]]:
    """The text, or None if the file is deleted, and the heads. An edit beats a deletion that did not know of it."""
    graph = Graph(versions)
    heads = graph.last(graph.nodes)[::-1]
    text, merged = None, list[str]()
    for head in heads:
        bases = graph.last(graph.shared(merged, [head.uid]))
        base = bases[0].text if len(bases) == 1 else None  # with no base, nothing counts as removed
        if text is None or head.text is None:
            text = head.text if text is None else text
        elif text != head.text:
            text = merge(base or "", text, head.text)
        merged.append(head.uid)
    return text, merged


def merge(base: str, ours: str, theirs: str) -> str:
    old, a, b = (text.removesuffix("\n").split("\n") if text else [] for text in (base, ours, theirs))
    in_a, in_b = _places(old, a), _places(old, b)
    merged, (i, j, k) = list[str](), (0, 0, 0)
    kept = [(n, in_a[n], in_b[n]) for n in sorted(in_a.keys() & in_b.keys())]
    for n, m, o in [*kept, (len(old), len(a), len(b))]:
        was, left, right = old[i:n], a[j:m], b[k:o]
        merged += right if left == was else left if right == was else _both(was, left, right)
        merged += old[n : n + 1]
        i, j, k = n + 1, m + 1, o + 1
    return "".join(f"{line}\n" for line in merged)


def _both(was: list[str], left: list[str], right: list[str]) -> list[str]:
    """No line of `was` is on both sides, so one that is still on one side has been removed by the other."""
    left, right = _without(left, was), _without(right, was)
    merged, i, j = list[str](), 0, 0
    for n, m in [*_places(left, right).items(), (len(left), len(right))]:
        merged += left[i:n] + right[j:m] + left[n : n + 1]
        i, j = n + 1, m + 1
    return merged


def _without(lines: list[str], old: list[str]) -> list[str]:
    unchanged = _places(lines, old)
    return [line for n, line in enumerate(lines) if n not in unchanged or not line.strip()]


def _places(old: list[str], new: list[str]) -> dict[int, int]:
    """Where each line of `old` that is still there has got to."""
    if len(old) * len(new) > _MOST_PAIRS:
        return {}
    return {i + n: j + n for i, j, size in SequenceMatcher(None, old, new).get_matching_blocks() for n in range(size)}
