"""An anchor, and what checking one finds."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

# `text` is quoted from a file, `line` cited by its number, `setting` a name with its value, and `absence` a removal.
Kind = Literal["path", "symbol", "class", "value", "text", "line", "setting", "dependency", "absence", "commit"]
State = Literal["unanchored", "fresh", "moved", "unchecked", "elsewhere", "changed", "gone"]

WORSENING: tuple[State, ...] = ("unanchored", "fresh", "moved", "unchecked", "elsewhere", "changed", "gone")
NEVER_SEEN = "never seen"  # the name of a path that was not there even then
DRIFTED = ("changed", "gone")


class Anchor(NamedTuple):
    """What was cited, as it was when the memory was written. All of it has been redacted."""

    kind: Kind
    cites: str  # in the memory's own words
    path: str
    line: int = 0
    name: str = ""  # a definition's full name, or what is looked for in the text
    fingerprint: str = ""
    was: str = ""  # its source or its value
    commit: str = ""  # that the checkout was on
    others: str = ""  # a line each: further cited files with that text, or definitions that were just like it


class Verdict(NamedTuple):
    cites: str
    kind: Kind
    state: State
    path: str  # where it is now, or last was
    line: int
    evidence: str  # in a line; when fresh, only of an edit that left alone what the memory says


class Origin(NamedTuple):
    """When and where anchors were made."""

    at: float
    branch: str
    worktree: str


def worst(states: Iterable[State]) -> State:
    return max(states, key=WORSENING.index, default="unanchored")
