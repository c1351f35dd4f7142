"""Finding where cited code was moved or renamed to."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from eunoe.anchors import config_values
from eunoe.anchors.source_file import SourceFile
from eunoe.anchors.storage import Anchor
from eunoe.anchors.working_tree import WorkingTree
from eunoe.code import file_roles, languages
from eunoe.code.languages import family

_MIN_TOKENS = 12  # a smaller body is like too many others to be known by its shape alone
_MAX_NEW_FILES = 2000
_MAX_RENAMES = 10


class MoveFinder:
    """Finds where a cited file, definition or line has moved to. A copy that was there all along does not count."""

    def __init__(self, tree: WorkingTree, since: float) -> None:
        self._tree, self._since = tree, since

    def find_file(self, anchor: Anchor, sketch: str = "") -> str | None:
        """Return where a missing file or folder was moved to, by git's renames or else by its content."""
        if anchor.path.endswith("/"):
            return self._find_folder(anchor)
        if not sketch and (old := self._tree.source_at(anchor.commit, anchor.path)):
            sketch = old.sketch
        return self._renamed_in_git(anchor.path) or self._most_similar(anchor, sketch)

    def find_definition(self, anchor: Anchor, own: SourceFile | None) -> tuple[SourceFile, str] | None:
        """Return the file and full name that a missing definition now has, or None. `own` is the file it was in."""
        found = []
        for source in self._candidates(anchor, own):
            fits = {name: fit for name in source.symbols if (fit := _fit(anchor, source, name, is_own=source is own))}
            found += [(fit, source, name) for name, fit in fits.items() if not self._was_there(anchor, source, name)]
            if found and source is own:
                break
        if not found and own and anchor.kind == "value":  # renamed, and given another value
            constants = (name for name, each in own.symbols.items() if each.kind == "constant")
            similar = [name for name in constants if _are_alike(anchor.name, name)]
            return (own, similar[0]) if len(similar) == 1 and not self._was_there(anchor, own, similar[0]) else None
        return max(found, key=lambda each: each[0])[1:] if found else None

    def find_text(self, anchor: Anchor) -> tuple[str, int] | None:
        """Return the path and line number that a cited line has moved to, in another file of its language; or None."""
        words = re.findall(r"\w+", anchor.name)
        if not words or (anchor.kind != "setting" and len(re.findall(r"\w+", anchor.was)) < 2):
            return None
        for path in self._tree.files_with(max(words, key=len)):
            may_be_there = path != anchor.path and family(path) == family(anchor.path) and _role_fits(anchor, path)
            source = self._tree.source(path) if may_be_there else None
            if source and (lines := _matching_lines(source, anchor)):
                old = self._tree.source_at(anchor.commit, path)
                was_there = old.find(anchor.name) if old else not self._is_new(path)
                if not was_there:
                    return path, lines[0]
        return None

    def removal_commit(self, path: str, text: str = "") -> str:
        """Return the commit that removed a file, or some text in it; or "" if that is not committed."""
        tree = self._tree
        if text and (committed := tree.source_at(tree.head, path)):
            is_committed, how = not committed.find(text), [f"-S{text}"]
        else:
            is_committed = path not in tree.paths_at(tree.head)
            how = ["--full-history", "--no-renames", "--diff-filter=D"]
        log = ("log", "-1", "--format=%h", *how, "HEAD", "--", path)
        return tree.git(*log).strip() if is_committed and tree.has_commits else ""

    def _renamed_in_git(self, path: str) -> str | None:
        for _ in range(_MAX_RENAMES):
            commit = self.removal_commit(path)
            changes = self._tree.git("show", "-z", "-M", "--name-status", "--format=", commit) if commit else ""
            renames: dict[str, str] = dict(re.findall(r"R\d+\0([^\0]+)\0([^\0]+)", changes))
            path = renames.get(path, "")
            if not path or self._tree.exists(path):
                return path or None
        return None

    def _most_similar(self, anchor: Anchor, sketch: str) -> str | None:
        """Return the new file most like a missing file's MinHash `sketch`, favouring the same name; or None."""
        tree, name = self._tree, posixpath.basename(anchor.path)
        new = sorted(tree.paths - tree.paths_at(anchor.commit))
        new = [each for each in new if _kind(each) == _kind(name) and tree.exists(each) and self._is_new(each)]
        named = [each for each in new if posixpath.basename(each) == name]
        if len(named) == 1 and not sketch:  # empty, or not text
            return named[0]
        for candidates, enough in ((named, 0.3), (new[:_MAX_NEW_FILES], 0.6 if sketch.count(" ") > 10 else 1)):
            best = max(candidates, key=lambda each: tree.overlap(each, sketch), default=None)
            if best and tree.overlap(best, sketch) >= enough:
                return best
        return None

    def _find_folder(self, anchor: Anchor) -> str | None:
        """Return where a missing folder was moved to, going by a sample of its files."""
        inside = sorted(each for each in self._tree.paths_at(anchor.commit) if each.startswith(anchor.path))[:5]
        moved = {each.removeprefix(anchor.path): self.find_file(anchor._replace(path=each)) for each in inside}
        folders = Counter(new.removesuffix(name) for name, new in moved.items() if new and new.endswith(f"/{name}"))
        return next((folder for folder, count in folders.items() if count * 2 > len(inside)), None)

    def _candidates(self, anchor: Anchor, own: SourceFile | None) -> Iterator[SourceFile]:
        """Yield the files that a definition may be in now: its old one, then those with its name or longest word."""
        yield from [own] if own else []
        *_, name = words = anchor.name.split(".")
        words.append(name[1:] if name.startswith("_") and name[1:] else f"_{name}")  # made public, or private
        words += sorted(set(re.findall(r"\w{8,}", anchor.was)) - {name}, key=lambda each: (-len(each), each))[:1]
        self._tree.search_words(words)
        for path in dict.fromkeys(path for word in words for path in self._tree.files_with(word)):
            if family(path) == family(anchor.path) and (source := self._tree.source(path)) and source is not own:
                yield source

    def _was_there(self, anchor: Anchor, source: SourceFile, full_name: str) -> bool:
        old = self._tree.source_at(anchor.commit, source.path)
        return full_name in old.symbols if old else not self._is_new(source.path)

    def _is_new(self, path: str) -> bool:
        """Return whether a file is newer than the anchor, by its ctime, which a move changes except on Windows."""
        return os.name == "nt" or os.lstat(os.path.join(self._tree.root, path)).st_ctime > self._since - 0.02


def _fit(anchor: Anchor, source: SourceFile, full_name: str, *, is_own: bool) -> tuple[bool, bool, bool, int] | None:
    """Return a sort key for how well a definition fits as the anchor's successor, or None if it does not."""
    name, new_name = (each.rpartition(".")[2] for each in (anchor.name, full_name))
    was_duplicate = is_own and full_name in anchor.others.split("\n")
    if was_duplicate or (not is_own and anchor.kind == "value" and new_name != name):
        return None
    defined = source.defined(full_name)
    if is_same := defined.fingerprint == anchor.fingerprint:
        fits = new_name == name or defined.size >= _MIN_TOKENS or _are_alike(name, new_name)
    else:
        fits = full_name == anchor.name and _role_fits(anchor, source.path)
    nearness = len(set(re.split(r"[/.]", anchor.path)) & set(re.split(r"[/.]", source.path)))
    return (is_same, full_name == anchor.name, new_name == name, nearness) if fits else None


def _kind(path: str) -> str:
    return family(path) or languages.extension(path)


def _role_fits(anchor: Anchor, path: str) -> bool:
    """Return whether cited code may have moved to `path`: a source file, or one of the old file's kind, as tests."""
    return file_roles.classify(path) in ("source", file_roles.classify(anchor.path))


def _matching_lines(source: SourceFile, anchor: Anchor) -> list[int]:
    if anchor.kind == "setting":
        return [line for line, value in config_values.find_values(source, anchor.name).items() if value == anchor.was]
    return source.find(anchor.was)


def _are_alike(a: str, b: str) -> bool:
    first, second = (each.rpartition(".")[2].strip("_").lower() for each in (a, b))
    return min(len(first), len(second)) > 2 and (first in second or second in first)
