"""Rendering the diff of two versions in the terminal UI."""

import re
from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from eunoe.memories.browse import Version
from eunoe.text.diff import BoundedMatcher
from eunoe.text.i18n import _
from eunoe.ui import queries
from eunoe.ui.tui import theme

_COLOURS = {"+": theme.GOOD, "-": theme.BAD}
_CHANGED = {"+": "bold on #24452b", "-": "bold on #542a2e"}
_MAX_COMPARED = 3000  # characters; a longer run has no words highlighted, and a longer line is split


def render(earlier: Version | None, version: Version) -> Iterator[RenderableType]:
    """Yield the coloured lines of the diff between two versions of a memory, with the changed words highlighted."""
    runs = [
        (sign, theme.lines("\n".join(f"{sign} {line.text}" for line in run), _COLOURS.get(sign, theme.QUIET)))
        for sign, run in groupby(queries.diff(earlier, version), key=lambda line: line.sign)
    ]
    if not runs:
        yield theme.line(_("The text stayed the same."), theme.QUIET)
    for at, (sign, text) in enumerate(runs):
        if sign == "-" and at + 1 < len(runs) and runs[at + 1][0] == "+":
            _highlight_changed_words(text, runs[at + 1][1])
        for line in text.split(allow_blank=True):
            yield from line.divide(range(_MAX_COMPARED, len(line), _MAX_COMPARED))


def _highlight_changed_words(old: Text, new: Text) -> None:
    if max(len(old), len(new)) > _MAX_COMPARED:
        return
    before, after = (list(re.finditer(r"(?m)(?!^)\S+", each.plain)) for each in (old, new))
    matcher = BoundedMatcher([word[0] for word in before], [word[0] for word in after])
    for tag, a, b, c, d in matcher.get_opcodes():
        for sign, text, words in (("-", old, before[a:b]), ("+", new, after[c:d])):
            if words and tag != "equal":
                text.stylize(_CHANGED[sign], words[0].start(), words[-1].end())
