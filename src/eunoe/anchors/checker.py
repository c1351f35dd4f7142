"""Comparing one text's anchors with the working tree, to give each its status."""

import re
from functools import cached_property

from eunoe.anchors import branches_and_reverts, change_summary, config_values, dependency_versions, mentions
from eunoe.anchors.moves import MoveFinder
from eunoe.anchors.source_file import PROSE, Fingerprinted, SourceFile
from eunoe.anchors.statuses import DRIFTED, AnchorStatus, State
from eunoe.anchors.storage import NEVER_SEEN, Anchor, Origin
from eunoe.anchors.working_tree import WorkingTree
from eunoe.code import languages
from eunoe.text import display

_BRIEF = 400  # characters
_SMALL_CLASS = 30  # lines. A larger class is edited too often for any edit to count
_MIN_SKETCH = 30  # hashes: a shorter file is rewritten by any edit
_LITTLE_LEFT = 0.4  # of a file: in the labelled data, no memory that still held had less left
# Paths, line numbers and the numbers of a list's items.
_NOT_CLAIMS = r"(?<!\S)[^\s\\/]*+[\\/]\S*|(?i:lines?|l[ií]neas?) [\d,– -]+|:\d[\d-]*|(?m:^[^\w\n]*+\d+[.)] )"


class Checker:
    """Checks the anchors of one memory, or of one block of a manual.

    Any edit to a cited definition changes a brief memory, or one that reports a fault. A longer memory stays fresh
    unless the edit removes words that it uses.
    """

    def __init__(
        self, tree: WorkingTree, text: str, anchors: list[Anchor], origin: Origin, *, is_manual: bool = False
    ) -> None:
        self._tree, self._text, self._anchors, self._origin = tree, text, anchors, origin
        self._is_manual, self._is_brief = is_manual, len(text) <= _BRIEF and not is_manual
        self._reports_a_fault = mentions.reports_a_fault(text) and not is_manual
        self._moves = MoveFinder(tree, origin.at)
        self._moved_to: dict[str, str | None] = {}

    def check(self, anchor: Anchor) -> AnchorStatus:
        """Return an anchor's status. What looks like drift is `elsewhere` if it belongs to an unmerged branch."""
        status = self._check_commit(anchor) if anchor.kind == "commit" else self._check_in_file(anchor)
        has_drifted = status.state in DRIFTED
        if has_drifted and (branch := branches_and_reverts.unmerged_for_anchor(self._tree, anchor, self._origin)):
            return _status(anchor, "elsewhere", f"`{anchor.cites}` is as on {branch}, which is not merged here")
        return status

    def _check_in_file(self, anchor: Anchor) -> AnchorStatus:
        if self._tree.is_left_out(anchor.path):
            return _status(anchor, "unchecked", f"{anchor.path} is not checked out here")
        path = self._current_path(anchor)
        if anchor.kind == "path":
            return self._check_path(anchor, path)
        source = self._tree.source(path) if path else None
        if path and not source:
            return _status(anchor, "unchecked", f"{path} cannot be read")
        match anchor.kind:
            case "symbol" | "class" | "value":
                return self._check_definition(anchor, source)
            case "dependency":
                return self._check_dependency(anchor, source)
            case "absence" if source and (lines := source.find(anchor.name)):
                return _status(anchor, "changed", f"`{anchor.name}` was removed, and is back", source.path, lines[0])
            case "absence":
                return _status(anchor, "fresh")
            case "setting" if source and (values := config_values.find_values(source, anchor.name)):
                return _check_setting(anchor, source.path, values)
        return self._check_quote(anchor, source)

    def _check_path(self, anchor: Anchor, path: str | None) -> AnchorStatus:
        if not path:
            return self._gone(anchor, f"{anchor.path} {'does not exist' if anchor.name else 'no longer exists'}")
        if not self._is_manual and self._is_rewritten(anchor, path):  # a manual's "your Gemfile" is not this one
            return _status(anchor, "changed", f"{path} has been rewritten", path)
        return _unchanged(anchor, path, 0)

    def _is_rewritten(self, anchor: Anchor, path: str) -> bool:
        """Return whether little is left of a cited source file, and no more specific anchor in it can be checked."""
        if anchor.fingerprint.count(" ") < _MIN_SKETCH or languages.extension(path) in PROSE:
            return False
        if not (source := self._tree.source(path)) or source.overlap(anchor.fingerprint) > _LITTLE_LEFT:
            return False
        finer = [each for each in self._anchors if each.path == anchor.path and each.kind not in ("path", "absence")]
        return not any(each.kind != "text" or source.find(each.name) for each in finer)

    def _current_path(self, anchor: Anchor) -> str | None:
        if self._tree.exists(anchor.path):
            return anchor.path
        if anchor.name == NEVER_SEEN or anchor.kind == "absence":
            return None
        if anchor.path not in self._moved_to:
            sketches = (each.fingerprint for each in self._anchors if (each.kind, each.path) == ("path", anchor.path))
            self._moved_to[anchor.path] = self._moves.find_file(anchor, next(sketches, ""))
        return self._moved_to[anchor.path]

    def _check_definition(self, anchor: Anchor, source: SourceFile | None) -> AnchorStatus:
        name, own_name = anchor.name, anchor.name.rpartition(".")[2]
        if not source or name not in source.symbols:
            if source and source.is_broken and source.find(own_name):
                return _status(anchor, "unchecked", f"{source.path} does not parse at present")
            if not (moved := self._moves.find_definition(anchor, source)):
                return self._gone(anchor, f"`{name}` is gone from {anchor.path}", own_name)
            source, name = moved
        defined = source.defined(name)
        unchanged = _unchanged(anchor, source.path, defined.symbol.line, name)
        # Without a fingerprint, the baseline is the value that the memory stated.
        has_value = not anchor.fingerprint and config_values.normalise(anchor.was) == config_values.normalise(
            defined.text
        )
        if has_value or defined.fingerprint == anchor.fingerprint:
            return unchanged
        status = self._check_edit(anchor, source.path, defined)
        return unchanged if (status.state, unchanged.state) == ("fresh", "moved") else status

    def _check_edit(self, anchor: Anchor, path: str, defined: Fingerprinted) -> AnchorStatus:
        symbol = defined.symbol
        renamed = f", as `{symbol.full_name}`" if symbol.full_name != anchor.name else ""
        if anchor.kind == "value" and max(len(anchor.was), len(defined.text)) < 60:
            was, now = display.line(anchor.was), display.line(defined.text)
            if self._is_brief or all(re.fullmatch(config_values.LITERAL, each) for each in (was, now)):
                what = f"`{anchor.name}` was {was}, is now {now}{renamed}"
                return _status(anchor, "changed", what, path, symbol.line)
        lost = self._lost(anchor.was, f"{defined.text} {anchor.name}")
        is_large_class = anchor.kind == "class" and anchor.was.count("\n") >= _SMALL_CLASS
        is_whole = (self._is_brief or self._reports_a_fault) and not is_large_class
        was, now, row = change_summary.main_difference(anchor.was, defined.text, lost or self._stated_words)
        how = f"`{was}` is now `{now}`" if was and now else f"`{was}` was removed" if was else f"`{now}` was added"
        what = f"`{anchor.name}` has changed{renamed}" + (f": {how}" if was != now else "")
        line = defined.lines[row] if symbol.kind in ("function", "method") and defined.lines[row:] else symbol.line
        return _status(anchor, "changed" if lost or is_whole else "fresh", what, path, line)

    def _check_quote(self, anchor: Anchor, source: SourceFile | None) -> AnchorStatus:
        if source and (lines := source.find(anchor.name)):
            return _unchanged(anchor, source.path, lines[0])
        for path in anchor.others.splitlines():
            if (other := self._tree.source(path)) and (lines := other.find(anchor.name)):
                return _status(anchor, "fresh", "", path, lines[0])
        if moved := self._moves.find_text(anchor):
            return _unchanged(anchor, *moved)
        if source and (line := change_summary.find_edited_line(anchor.was, anchor.line, source.code_lines)):
            text, old = source.code_lines[line - 1], self._tree.source_at(anchor.commit, anchor.path)
            if not (old and old.find(text)):  # a line that was there all along is only a neighbour
                matters = anchor.kind != "line" or self._is_brief or self._lost(anchor.was, text)
                what = "`{}` is now `{}`".format(*change_summary.trim_to_change(anchor.was, text))
                return _status(anchor, "changed" if matters else "fresh", what, source.path, line)
        quoted = display.line(anchor.name if anchor.kind == "line" else anchor.cites, 60)
        return self._gone(anchor, f"`{quoted}` is gone from {anchor.path}", anchor.name)

    def _check_dependency(self, anchor: Anchor, source: SourceFile | None) -> AnchorStatus:
        if not source or not (found := dependency_versions.find_version(source, anchor.name)):
            return self._gone(anchor, f"{anchor.name} is gone from {anchor.path}", anchor.name)
        is_exact = self._is_brief or self._is_manual  # a long memory gives the version of its day, and outlives a patch
        major = ".".join(anchor.was.split(".")[: 2 if anchor.was.startswith("0.") else 1])  # 5 of 5.2.7; 0.27 of 0.27.2
        if dependency_versions.versions_agree(anchor.was if is_exact else major, found[1]):
            return _unchanged(anchor, source.path, found[0])
        return _status(anchor, "changed", f"{anchor.name} was {anchor.was}, is now {found[1]}", source.path, found[0])

    def _check_commit(self, anchor: Anchor) -> AnchorStatus:
        exists = self._tree.has_commits and self._tree.find_commit(anchor.name)  # it may be rebased and pruned
        if exists and (revert := branches_and_reverts.revert_of(self._tree, anchor.name)):
            return _status(anchor, "changed", f"commit {anchor.cites[:10]} was reverted in {revert[:7]}")
        if exists and (branch := branches_and_reverts.unmerged_for_commit(self._tree, anchor.name)):
            return _status(anchor, "elsewhere", f"commit {anchor.cites[:10]} is on {branch}, which is not merged here")
        return _status(anchor, "fresh")

    def _gone(self, anchor: Anchor, what: str, text: str = "") -> AnchorStatus:
        commit = self._moves.removal_commit(anchor.path, text)
        return _status(anchor, "gone", f"{what} (removed in {commit})" if commit else what)

    def _lost(self, old: str, new: str) -> set[str]:
        """Return the memory's distinctive words that the old code had and the new code lacks."""
        return (self._stated_words & change_summary.distinctive_words(old)) - change_summary.distinctive_words(new)

    @cached_property
    def _stated_words(self) -> set[str]:
        return change_summary.distinctive_words(re.sub(_NOT_CLAIMS, " ", self._text))


def _status(anchor: Anchor, state: State, what: str = "", path: str = "", line: int = 0) -> AnchorStatus:
    where = f" ({path}:{line})" if line and what else ""
    return AnchorStatus(anchor.cites, anchor.kind, state, path or anchor.path, line, what + where)


def _check_setting(anchor: Anchor, path: str, values: dict[int, str]) -> AnchorStatus:
    for line, value in values.items():
        if config_values.normalise(value) == config_values.normalise(anchor.was):
            return _unchanged(anchor, path, line)
    line = min(values, key=lambda each: abs(each - anchor.line))
    was, now = change_summary.trim_to_change(anchor.was, values[line])
    return _status(anchor, "changed", f"`{anchor.name}` was {was}, is now {now}", path, line)


def _unchanged(anchor: Anchor, path: str, line: int, name: str = "") -> AnchorStatus:
    """Return the status of code whose content is as it was: `fresh`, or `moved` if it has another path or name."""
    where, move = f"{path}:{line}" if line else path, ""
    if name and name != anchor.name:
        move = f"`{anchor.name}` is now `{name}` ({where})"
    elif path != anchor.path:
        what = anchor.path if anchor.kind == "path" else f"`{display.line(anchor.name, 60)}`"
        move = f"{what} is now at {where}" if line else f"{what} is now {where}"
    return AnchorStatus(anchor.cites, anchor.kind, "moved" if move else "fresh", path, line, move)
