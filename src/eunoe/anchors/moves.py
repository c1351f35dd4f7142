"""Where something went, when it is no longer where it was. It must be new there: a namesake is no move."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from eunoe.anchors import assignments
from eunoe.anchors.source import Source
from eunoe.anchors.stored import Anchor
from eunoe.anchors.tree import Tree
from eunoe.code import languages, roles
from eunoe.code.imports import family

_LEAST_TOKENS = 12  # a smaller body is like too many others to be known by its shape alone
_MOST_NEW_FILES = 2000
_MOST_RENAMES = 10


class Moves:
    def __init__(self, tree: Tree, since: float) -> None:
        self._tree, self._since = tree, since

    def of_file(self, anchor: Anchor, sketch: str = "") -> str | None:
        if anchor.path.endswith("/"):
            return self._of_folder(anchor)
        if not sketch and (old := self._tree.at(anchor.commit, anchor.path)):
            sketch = old.sketch
        return self._renamed_in_git(anchor.path) or self._likest(anchor, sketch)

    def of_definition(self, anchor: Anchor, own: Source | None) -> tuple[Source, str] | None:
        """A file and a full name: the same code under another name or owner, or the same name in another file."""
        found = []
        for source in self._candidates(anchor, own):
            fits = {name: fit for name in source.symbols if (fit := _fit(anchor, source, name, is_own=source is own))}
            found += [(fit, source, name) for name, fit in fits.items() if not self._was_there(anchor, source, name)]
            if found and source is own:
                break
        if not found and own and anchor.kind == "value":  # renamed, and given another value
            constants = (name for name, each in own.symbols.items() if each.kind == "constant")
            kin = [name for name in constants if _are_alike(anchor.name, name)]
            return (own, kin[0]) if len(kin) == 1 and not self._was_there(anchor, own, kin[0]) else None
        return max(found, key=lambda each: each[0])[1:] if found else None

    def of_text(self, anchor: Anchor) -> tuple[str, int] | None:
        """Its whole line, in a file of its language."""
        words = re.findall(r"\w+", anchor.name)
        if not words or (anchor.kind != "setting" and len(re.findall(r"\w+", anchor.was)) < 2):
            return None
        for path in self._tree.holders(max(words, key=len)):
            may_be_there = path != anchor.path and family(path) == family(anchor.path) and _suits(anchor, path)
            source = self._tree.source(path) if may_be_there else None
            if source and (lines := _holding(source, anchor)):
                old = self._tree.at(anchor.commit, path)
                if not old.find(anchor.name) if old else self._is_new(path):
                    return path, lines[0]
        return None

    def removal(self, path: str, text: str = "") -> str:
        """The commit that took away a file, or some text in it. Nothing if that is not committed yet."""
        tree = self._tree
        if text and (committed := tree.at(tree.head, path)):
            is_committed, how = not committed.find(text), [f"-S{text}"]
        else:
            is_committed = path not in tree.paths_at(tree.head)
            how = ["--full-history", "--no-renames", "--diff-filter=D"]
        return tree.git("log", "-1", "--format=%h", *how, "HEAD", "--", path).strip() if is_committed else ""

    def _renamed_in_git(self, path: str) -> str | None:
        for _ in range(_MOST_RENAMES):
            commit = self.removal(path)
            changes = self._tree.git("show", "-z", "-M", "--name-status", "--format=", commit) if commit else ""
            renames: dict[str, str] = dict(re.findall(r"R\d+\0([^\0]+)\0([^\0]+)", changes))
            if not (path := renames.get(path, "")) or self._tree.exists(path):
                break
        return path if path and self._tree.exists(path) else None

    def _likest(self, anchor: Anchor, sketch: str) -> str | None:
        """Among the new files of its kind. One with its name need be less like it."""
        tree, name = self._tree, posixpath.basename(anchor.path)
        new = sorted(each for each in tree.paths - tree.paths_at(anchor.commit) if _kind(each) == _kind(name))
        new = [each for each in new if tree.exists(each) and self._is_new(each)]
        named = [each for each in new if posixpath.basename(each) == name]
        if len(named) == 1 and not sketch:  # empty, or not text
            return named[0]
        for candidates, enough in ((named, 0.3), (new[:_MOST_NEW_FILES], 0.6 if sketch.count(" ") > 10 else 1)):
            likeness = {each: tree.likeness(each, sketch) for each in candidates}
            if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= enough:
                return best
        return None

    def _of_folder(self, anchor: Anchor) -> str | None:
        """Where most of a few of its files went."""
        inside = sorted(each for each in self._tree.paths_at(anchor.commit) if each.startswith(anchor.path))[:5]
        went = Counter(
            new.removesuffix(each[len(anchor.path) :])
            for each in inside
            if (new := self.of_file(anchor._replace(path=each))) and new.endswith(each[len(anchor.path) - 1 :])
        )
        return next((folder for folder, count in went.items() if count * 2 > len(inside)), None)

    def _candidates(self, anchor: Anchor, own: Source | None) -> Iterator[Source]:
        """Its own file; then those with its name, its owner's, or the longest word of its body."""
        yield from [own] if own else []
        *_, name = words = anchor.name.split(".")
        words.append(name[1:] if name.startswith("_") and name[1:] else f"_{name}")  # made public, or private
        words += sorted(set(re.findall(r"\w{8,}", anchor.was)) - {name}, key=lambda each: (-len(each), each))[:1]
        self._tree.look_for(words)
        for path in dict.fromkeys(path for word in words for path in self._tree.holders(word)):
            if family(path) == family(anchor.path) and (source := self._tree.source(path)) and source is not own:
                yield source

    def _was_there(self, anchor: Anchor, source: Source, full_name: str) -> bool:
        old = self._tree.at(anchor.commit, source.path)
        return full_name in old.symbols if old else not self._is_new(source.path)

    def _is_new(self, path: str) -> bool:
        """For a file that git did not have. A move changes a file's ctime, except on Windows."""
        return os.name == "nt" or os.lstat(os.path.join(self._tree.root, path)).st_ctime > self._since - 0.02


def _fit(anchor: Anchor, source: Source, full_name: str, *, is_own: bool) -> tuple[bool, bool, bool, int] | None:
    """How well a definition would do as the anchor's successor, if at all."""
    name, new_name = (each.rpartition(".")[2] for each in (anchor.name, full_name))
    if full_name in anchor.others.split("\n") if is_own else anchor.kind == "value" and new_name != name:
        return None
    defined = source.defined(full_name)
    if is_same := defined.fingerprint == anchor.fingerprint:
        fits = new_name == name or defined.size >= _LEAST_TOKENS or _are_alike(name, new_name)
    else:
        fits = full_name == anchor.name and _suits(anchor, source.path)
    nearness = len(set(re.split(r"[/.]", anchor.path)) & set(re.split(r"[/.]", source.path)))
    return (is_same, full_name == anchor.name, new_name == name, nearness) if fits else None


def _kind(path: str) -> str:
    return family(path) or languages.ending(path)


def _suits(anchor: Anchor, path: str) -> bool:
    """A test that quotes some code, or has a stand-in of its name, is not where it went."""
    return roles.of(path) in ("source", roles.of(anchor.path))


def _holding(source: Source, anchor: Anchor) -> list[int]:
    if anchor.kind == "setting":
        return [line for line, value in assignments.values(source, anchor.name).items() if value == anchor.was]
    return source.find(anchor.was)


def _are_alike(a: str, b: str) -> bool:
    first, second = (each.rpartition(".")[2].strip("_").lower() for each in (a, b))
    return min(len(first), len(second)) > 2 and (first in second or second in first)
