"""Cut erased passages out of a text that otherwise stays, and recognise a text that was cut from another."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from eunoe.text import redact

MARK = redact.ERASED
_MIN_WORDS_ALONE = 3  # words of a passage that is recognised without those around it
_TOKEN = re.compile(r"[^\s，。、；：！？]+")

TitleAndContent = tuple[str, str]  # a memory's title and content
BLANK: TitleAndContent = MARK, MARK  # of a version that is erased whole


def tokens(text: str) -> list[re.Match[str]]:
    """Split a text into the words that an erasure can remove: what stands between spaces or CJK punctuation."""
    return list(_TOKEN.finditer(text))


def cut(text: str, pieces: Sequence[re.Match[str]], positions: Collection[int]) -> str:
    """Return the text with the erasure mark in place of each run of its `pieces` whose indexes are in `positions`."""
    parts, end = [], 0
    for n in sorted(positions):
        if n - 1 not in positions:
            parts += [text[end : pieces[n].start()], MARK]
        end = pieces[n].end()
    return "".join([*parts, text[end:]])


def without_cut_title(old: TitleAndContent, new: TitleAndContent) -> TitleAndContent:
    """Return the `new` title and content, erasing the title if it quotes text that only the `old` content has."""
    (title, content), (_, new_content) = old, new
    words = title.split()[:-1] if title.endswith("…") else title.split()

    def has_title(text: str) -> bool:
        return " ".join(words) in " ".join(text.replace("**", "").split())

    if len(words) >= 3 and has_title(content) and not has_title(new_content):
        return MARK, new_content
    return new


def is_cut_version(new: TitleAndContent, old: TitleAndContent) -> bool:
    """Return whether the `new` title and content are the `old` ones with the erasure mark in place of some parts."""
    return new != old and all(map(is_cut_from, new, old))


def is_cut_from(shorter: str, text: str) -> bool:
    """Return whether `shorter` equals `text`, or is `text` with the erasure mark in place of some parts."""
    return _cuts(shorter, text) is not None


def repeat_cuts(shorter: str, text: str, other: str, parts: Callable[[str], Iterable[str]]) -> str:
    """Return `other` with the same passages erased that were erased from `text` to give `shorter`.

    `parts` gives the parts of a passage that count by themselves too. A passage of a word or two must also stand
    between the same words, or it could be any other use of them.
    """
    pieces, positions = tokens(other), set[int]()
    words = ["", *(piece[0] for piece in pieces), ""]

    def find(wanted: list[str], margin: int) -> None:
        for n, word in enumerate(words):
            if word == wanted[0] and words[n : n + len(wanted)] == wanted:
                positions.update(range(n + margin - 1, n - margin - 1 + len(wanted)))

    for start, stop in _cuts(shorter, text) or ():
        passage = _TOKEN.findall(text[start:stop])
        if len(passage) < _MIN_WORDS_ALONE:
            before, after = _TOKEN.findall(text[:start])[-1:], _TOKEN.findall(text[stop:])[:1]
            find([*(before or [""]), *passage, *(after or [""])], margin=1)
            continue
        for wanted in [passage, *map(_TOKEN.findall, parts(text[start:stop]))]:
            if len(wanted) >= _MIN_WORDS_ALONE:
                find(wanted, margin=0)
    return cut(other, pieces, positions)


def _cuts(shorter: str, text: str) -> list[tuple[int, int]] | None:
    """Return the spans of `text` that `shorter` has the erasure mark for, or None if they differ in any other way."""
    if MARK not in shorter:
        return [] if shorter == text else None
    first, *middle, last = shorter.split(MARK)
    if not (text.startswith(first) and text.endswith(last)):
        return None
    spans, start = [], len(first)
    for part in middle:
        stop = text.find(part, start + 1)
        if stop < 0:
            return None
        spans.append((start, stop))
        start = stop + len(part)
    stop = len(text) - len(last)
    return [*spans, (start, stop)] if start < stop else None
