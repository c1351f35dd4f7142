"""Changing some lines of a file, and leaving every other as it is."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from eunoe.errors import Invalid
from eunoe.files import document, file_paths
from eunoe.files.document import MemoryFile
from eunoe.text import encoding


def split(text: str) -> list[str]:
    """Split text into lines with their ends. Unlike `str.splitlines`, this does not break at form feeds."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def apply_text(before: MemoryFile, text: str) -> bytes:
    """Return a memory file's bytes changed to show as `text`. Raise if that would lose or expose a redacted secret."""
    source = encoding.decode(before.raw)
    written, shown, wanted = split(source), split(before.text), split(text)
    on_disk, redacted = written.copy(), set[int]()  # what is on disk for each line that is shown
    if before.has_secrets:
        on_disk = []
        for same, start, stop, first, last in _runs(shown, [encoding.to_unix_newlines(line) for line in written]):
            redacted.update(() if same else range(start, stop))
            on_disk += written[first:last] if same else ["".join(written[first:last]), *[""] * (stop - start - 1)]
    result, ending = list[str](), encoding.detect_newline(source)
    for same, start, stop, first, last in _runs(shown, wanted):
        result += on_disk[start:stop] if same else [line.replace("\n", ending) for line in wanted[first:last]]
        if not same and stop - start == 1 and start in redacted and wanted[first : first + 1] == [f"{shown[start]}\n"]:
            result[-(last - first)] = on_disk[start] + ending  # the last line, which only gains its end
        elif not same and redacted.intersection(range(start, stop)):
            raise hidden_text_error(before)
    raw = encoding.encode("".join(result), before.raw)
    # An edit must not take away what marks a secret as one.
    if before.has_secrets and document.parse(before.path, raw).text != text:
        raise hidden_text_error(before)
    return raw


def hidden_text_error(found: MemoryFile) -> Invalid:
    """Return the error for an edit that would lose or expose a file's redacted text."""
    return Invalid(
        f"{file_paths.label(found.path)} holds text, shown as [REDACTED], that no commit has and this would lose or "
        "expose. Only an editor can change those lines."
    )


def revert_change(before: str, after: str, now: str) -> str | None:
    """Return `now` without the change from `before` to `after`, or None if the same lines have changed again."""
    # Git's own merge gives up when a neighbouring line has changed, as after two additions to one list.
    old, new, current = (split(text.removesuffix("\n") + "\n") for text in (before, after, now))
    unchanged = ((start, stop, first) for same, start, stop, first, _ in _runs(new, current) if same)
    moved = {n: n - start + first for start, stop, first in unchanged for n in range(start, stop)}
    for same, start, stop, first, last in reversed(list(_runs(new, old))):
        if same:
            continue
        places = [moved.get(n) for n in range(start, stop)]
        after_previous = moved[start - 1] + 1 if start - 1 in moved else moved.get(start)
        at = places[0] if places else after_previous
        if at is None or places != list(range(at, at + len(places))):
            return None
        current[at : at + len(places)] = old[first:last]
    return "".join(current)


def _runs(a: list[str], b: list[str]) -> Iterator[tuple[bool, int, int, int, int]]:
    """Diff two lists of lines, and yield each run as: whether it is equal, its span in `a`, its span in `b`."""
    head = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    most = min(len(a), len(b)) - head
    tail = next((n for n in range(most) if a[-1 - n] != b[-1 - n]), most)
    yield True, 0, head, 0, head
    for tag, *at in SequenceMatcher(None, a[head : len(a) - tail], b[head : len(b) - tail]).get_opcodes():
        yield tag == "equal", head + at[0], head + at[1], head + at[2], head + at[3]
    yield True, len(a) - tail, len(a), len(b) - tail, len(b)
