"""The merge rule for memory files: a three-way merge of lines that keeps both sides of a conflict, without markers."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from eunoe.sync.protocol.merge_rule import VersionGraph
from eunoe.sync.protocol.records import File

_MAX_PAIRS = 25_000_000  # of lines to compare; past that, whole texts are put one after the other


def resolve(versions: Iterable[File]) -> tuple[str | None, list[str]]:
    """Merge a file's versions into its text (None if deleted) and its latest versions' uids. Edits beat deletions."""
    graph = VersionGraph(versions)
    text, merged = None, list[str]()
    for head in reversed(graph.heads(graph.nodes)):
        bases = graph.merge_bases(merged, [head.uid], graph.nodes)
        base = bases[0].text if len(bases) == 1 else None  # with no base, nothing counts as removed
        if text is None:
            text = head.text
        elif head.text is not None and head.text != text:
            text = merge(base or "", text, head.text)
        merged.append(head.uid)
    return text, merged


def merge(base: str, ours: str, theirs: str) -> str:
    """Merge two edits of `base` line by line, keeping both sides of a conflict."""
    old, a, b = (text.removesuffix("\n").split("\n") if text else [] for text in (base, ours, theirs))
    in_a, in_b = _matching_lines(old, a), _matching_lines(old, b)
    merged, (i, j, k) = list[str](), (0, 0, 0)
    kept = [(n, in_a[n], in_b[n]) for n in sorted(in_a.keys() & in_b.keys())]
    for n, m, o in [*kept, (len(old), len(a), len(b))]:
        was, left, right = old[i:n], a[j:m], b[k:o]
        if was in (left, right):  # at most one side has changed
            merged += right if left == was else left
        else:
            merged += _keep_both(was, left, right)
        merged += old[n : n + 1]
        i, j, k = n + 1, m + 1, o + 1
    return "".join(f"{line}\n" for line in merged)


def _keep_both(was: list[str], left: list[str], right: list[str]) -> list[str]:
    """Interleave the lines that two conflicting edits put in place of the lines `was`. Shared ones come once."""
    left, right = _new_or_blank_lines(left, was), _new_or_blank_lines(right, was)
    merged, i, j = list[str](), 0, 0
    for n, m in [*_matching_lines(left, right).items(), (len(left), len(right))]:
        merged += left[i:n] + right[j:m] + left[n : n + 1]
        i, j = n + 1, m + 1
    return merged


def _new_or_blank_lines(lines: list[str], old: list[str]) -> list[str]:
    unchanged = _matching_lines(lines, old)
    return [line for n, line in enumerate(lines) if n not in unchanged or not line.strip()]


def _matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Map the index of each line of `old` that is still in `new` to its index there."""
    if len(old) * len(new) > _MAX_PAIRS:
        return {}
    return {i + n: j + n for i, j, size in SequenceMatcher(None, old, new).get_matching_blocks() for n in range(size)}
