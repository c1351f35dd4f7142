"""The kinds of anchor, and the status that checking one gives."""

from typing import Literal, NamedTuple

# `text` is quoted from a file, `line` cited by its number, `setting` a name with its value, and `absence` a removal.
Kind = Literal["path", "symbol", "class", "value", "text", "line", "setting", "dependency", "absence", "commit"]
State = Literal["unanchored", "fresh", "moved", "unchecked", "elsewhere", "changed", "gone"]

BY_SEVERITY: tuple[State, ...] = ("unanchored", "fresh", "moved", "unchecked", "elsewhere", "changed", "gone")
DRIFTED = ("changed", "gone")


class AnchorStatus(NamedTuple):
    """What checking one anchor found in this checkout."""

    cites: str
    kind: Kind
    state: State
    path: str  # where it is now, or last was
    line: int
    evidence: str  # in a line; when fresh, only of an edit that left alone what the memory says
