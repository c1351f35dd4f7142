"""One memory's anchors against the working tree."""

import re
from functools import cached_property

from eunoe.anchors import assignments, branches, definitions, evidence, mentions
from eunoe.anchors.moves import Moves
from eunoe.anchors.records import DRIFTED, State, Verdict
from eunoe.anchors.source import PROSE, Defined, Source
from eunoe.anchors.stored import NEVER_SEEN, Anchor, Origin
from eunoe.anchors.tree import Tree
from eunoe.code import languages
from eunoe.text import display

_BRIEF = 400  # characters
_SMALL = 30  # lines of a class. A larger one is edited too often to stand for what is said of it
_WORTH_COMPARING = 30  # marks: a shorter file is rewritten by any edit
_LITTLE_LEFT = 0.4  # of the files of memories that still held, none had less than this left
# Paths, line numbers and the numbers of a list's items.
_NOT_SAID = r"(?<!\S)[^\s\\/]*+[\\/]\S*|(?i:lines?|l[ií]neas?) [\d,– -]+|:\d[\d-]*|(?m:^[^\w\n]*+\d+[.)] )"


class Checker:
    """A brief note stands on the whole of a definition that it names, and so does the report of a fault. A longer
    account names many, and stands on what it says of each: an edit that takes none of its words away leaves it fresh.
    """

    def __init__(
        self, tree: Tree, text: str, anchors: list[Anchor], origin: Origin, *, is_manual: bool = False
    ) -> None:
        self._tree, self._text, self._anchors, self._origin = tree, text, anchors, origin
        self._is_brief = len(text) <= _BRIEF and not is_manual
        self._reports_a_fault = mentions.reports_a_fault(text) and not is_manual
        self._is_manual = is_manual
        self._moves = Moves(tree, origin.at)
        self._places: dict[str, str | None] = {}

    def check(self, anchor: Anchor) -> Verdict:
        verdict = self._commit(anchor) if anchor.kind == "commit" else self._in_file(anchor)
        if verdict.state in DRIFTED and (branch := branches.holding(self._tree, anchor, self._origin)):
            return _verdict(anchor, "elsewhere", f"`{anchor.cites}` is as on {branch}, which is not merged here")
        return verdict

    def _in_file(self, anchor: Anchor) -> Verdict:
        if self._tree.is_left_out(anchor.path):
            return _verdict(anchor, "unchecked", f"{anchor.path} is not checked out here")
        path = self._place(anchor)
        if anchor.kind == "path":
            return self._file(anchor, path)
        source = self._tree.source(path) if path else None
        if path and not source:
            return _verdict(anchor, "unchecked", f"{path} cannot be read")
        match anchor.kind:
            case "symbol" | "class" | "value":
                return self._definition(anchor, source)
            case "dependency":
                return self._dependency(anchor, source)
            case "absence" if source and (lines := source.find(anchor.name)):
                return _verdict(anchor, "changed", f"`{anchor.name}` was removed, and is back", source.path, lines[0])
            case "absence":
                return _verdict(anchor, "fresh")
            case "setting" if source and (values := assignments.values(source, anchor.name)):
                return _setting(anchor, source.path, values)
        return self._quoted(anchor, source)

    def _file(self, anchor: Anchor, path: str | None) -> Verdict:
        if not path:
            return self._gone(anchor, f"{anchor.path} {'does not exist' if anchor.name else 'no longer exists'}")
        if not self._is_manual and self._is_rewritten(anchor, path):  # a manual's "your Gemfile" is not this one
            return _verdict(anchor, "changed", f"{path} has been rewritten", path)
        return _found(anchor, path, 0)

    def _is_rewritten(self, anchor: Anchor, path: str) -> bool:
        """That a file changed says nothing. That little of it is left does, unless something finer is cited in it."""
        if anchor.fingerprint.count(" ") < _WORTH_COMPARING or languages.ending(path) in PROSE:
            return False
        if not (source := self._tree.source(path)) or source.keeps(anchor.fingerprint) > _LITTLE_LEFT:
            return False
        finer = [each for each in self._anchors if each.path == anchor.path and each.kind not in ("path", "absence")]
        return not any(each.kind != "text" or source.find(each.name) for each in finer)

    def _place(self, anchor: Anchor) -> str | None:
        """Where its file is now."""
        if self._tree.exists(anchor.path):
            return anchor.path
        if anchor.name == NEVER_SEEN or anchor.kind == "absence":
            return None
        if anchor.path not in self._places:
            sketches = (each.fingerprint for each in self._anchors if (each.kind, each.path) == ("path", anchor.path))
            self._places[anchor.path] = self._moves.of_file(anchor, next(sketches, ""))
        return self._places[anchor.path]

    def _definition(self, anchor: Anchor, source: Source | None) -> Verdict:
        name, own_name = anchor.name, anchor.name.rpartition(".")[2]
        if not source or name not in source.symbols:
            if source and source.is_broken and source.find(own_name):
                return _verdict(anchor, "unchecked", f"{source.path} does not parse at present")
            if not (moved := self._moves.of_definition(anchor, source)):
                return self._gone(anchor, f"`{name}` is gone from {anchor.path}", own_name)
            source, name = moved
        defined = source.defined(name)
        as_it_was = _found(anchor, source.path, defined.symbol.line, name)
        if defined.fingerprint == anchor.fingerprint or definitions.has_value(anchor, defined.text):
            return as_it_was
        verdict = self._edit(anchor, source.path, defined)
        return as_it_was if (verdict.state, as_it_was.state) == ("fresh", "moved") else verdict

    def _edit(self, anchor: Anchor, path: str, defined: Defined) -> Verdict:
        symbol = defined.symbol
        renamed = f", as `{symbol.full_name}`" * (symbol.full_name != anchor.name)
        if anchor.kind == "value" and max(len(anchor.was), len(defined.text)) < 60:
            was, now = display.line(anchor.was), display.line(defined.text)
            if self._is_brief or all(re.fullmatch(assignments.LITERAL, each) for each in (was, now)):
                what = f"`{anchor.name}` was {was}, is now {now}{renamed}"
                return _verdict(anchor, "changed", what, path, symbol.line)
        lost = self._lost(anchor.was, f"{defined.text} {anchor.name}")
        is_large_class = anchor.kind == "class" and anchor.was.count("\n") >= _SMALL
        is_whole = (self._is_brief or self._reports_a_fault) and not is_large_class
        was, now, row = evidence.between(anchor.was, defined.text, lost or self._said)
        how = f"`{was}` is now `{now}`" if was and now else f"`{was}` was removed" if was else f"`{now}` was added"
        what = f"`{anchor.name}` has changed{renamed}" + f": {how}" * (was != now)
        line = defined.lines[row] if symbol.kind in ("function", "method") and defined.lines[row:] else symbol.line
        return _verdict(anchor, "changed" if lost or is_whole else "fresh", what, path, line)

    def _quoted(self, anchor: Anchor, source: Source | None) -> Verdict:
        if source and (lines := source.find(anchor.name)):
            return _found(anchor, source.path, lines[0])
        for path in anchor.others.splitlines():
            if (other := self._tree.source(path)) and (lines := other.find(anchor.name)):
                return _verdict(anchor, "fresh", "", path, lines[0])
        if moved := self._moves.of_text(anchor):
            return _found(anchor, *moved)
        if source and (line := evidence.successor(anchor.was, anchor.line, source.code_lines)):
            text, old = source.code_lines[line - 1], self._tree.at(anchor.commit, anchor.path)
            if not (old and old.find(text)):  # a line that was there all along is only a neighbour
                matters = anchor.kind != "line" or self._is_brief or self._lost(anchor.was, text)
                what = "`{}` is now `{}`".format(*evidence.around_change(anchor.was, text))
                return _verdict(anchor, "changed" if matters else "fresh", what, source.path, line)
        quoted = display.line(anchor.name if anchor.kind == "line" else anchor.cites, 60)
        return self._gone(anchor, f"`{quoted}` is gone from {anchor.path}", anchor.name)

    def _dependency(self, anchor: Anchor, source: Source | None) -> Verdict:
        if not source or not (found := assignments.version(source, anchor.name)):
            return self._gone(anchor, f"{anchor.name} is gone from {anchor.path}", anchor.name)
        is_exact = self._is_brief or self._is_manual  # an account gives the version of its day, and outlives a patch
        if assignments.agree(anchor.was if is_exact else assignments.major(anchor.was), found[1]):
            return _found(anchor, source.path, found[0])
        return _verdict(anchor, "changed", f"{anchor.name} was {anchor.was}, is now {found[1]}", source.path, found[0])

    def _commit(self, anchor: Anchor) -> Verdict:
        if revert := branches.revert_of(self._tree, anchor.name):
            return _verdict(anchor, "changed", f"commit {anchor.cites[:10]} was reverted in {revert[:7]}")
        if branch := branches.unmerged(self._tree, anchor.name):
            return _verdict(anchor, "elsewhere", f"commit {anchor.cites[:10]} is on {branch}, which is not merged here")
        return _verdict(anchor, "fresh")

    def _gone(self, anchor: Anchor, what: str, text: str = "") -> Verdict:
        commit = self._moves.removal(anchor.path, text)
        return _verdict(anchor, "gone", what + f" (removed in {commit})" * bool(commit))

    def _lost(self, old: str, new: str) -> set[str]:
        """The memory's words that some code had, and has no more."""
        return (self._said & evidence.telling(old)) - evidence.telling(new)

    @cached_property
    def _said(self) -> set[str]:
        return evidence.telling(re.sub(_NOT_SAID, " ", self._text))


def _verdict(anchor: Anchor, state: State, what: str = "", path: str = "", line: int = 0) -> Verdict:
    where = f" ({path}:{line})" if line and what else ""
    return Verdict(anchor.cites, anchor.kind, state, path or anchor.path, line, what + where)


def _setting(anchor: Anchor, path: str, values: dict[int, str]) -> Verdict:
    if same := [line for line, value in values.items() if assignments.plain(value) == assignments.plain(anchor.was)]:
        return _found(anchor, path, same[0])
    line = min(values, key=lambda each: abs(each - anchor.line))
    was, now = evidence.around_change(anchor.was, values[line])
    return _verdict(anchor, "changed", f"`{anchor.name}` was {was}, is now {now}", path, line)


def _found(anchor: Anchor, path: str, line: int, name: str = "") -> Verdict:
    """The same as it was, here or somewhere else."""
    where = f"{path}:{line}" if line else path
    if name and name != anchor.name:
        return Verdict(anchor.cites, anchor.kind, "moved", path, line, f"`{anchor.name}` is now `{name}` ({where})")
    if path != anchor.path:
        what = anchor.path if anchor.kind == "path" else f"`{display.line(anchor.name, 60)}`"
        return Verdict(anchor.cites, anchor.kind, "moved", path, line, f"{what} is now {'at ' * bool(line)}{where}")
    return Verdict(anchor.cites, anchor.kind, "fresh", path, line, "")
