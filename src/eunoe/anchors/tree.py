"""The working tree as it is now, and what git knows of its past. Made for one piece of work, and keeps what it read."""

import os
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial

from ahocorasick_rs import BytesAhoCorasick

from eunoe import git, stamps
from eunoe.anchors.paths import Paths
from eunoe.anchors.source import PROSE, Source, share
from eunoe.code import exclusions, languages, listing, reading, roles
from eunoe.errors import Invalid
from eunoe.memories.places import Place
from eunoe.store.database import digest

MOST_HOLDERS = 40  # files with a word; past that it is too common to follow
_MOST_KEPT = 8 << 20  # bytes of source, whose syntax trees take some thirty times that
_PARSED_IN_A_SECOND = 400_000  # bytes, on a slow machine


class Tree:
    """Anything that would take past `until` raises `TimeoutError`, so that no verdict rests on half an answer."""

    def __init__(self, place: Place, until: float = float("inf"), *, is_in_hook: bool = False) -> None:
        self._is_in_hook = is_in_hook
        self.root, self.checkout, self._until = place.root, place.checkout, until
        self.head = place.checkout.commit if place.checkout else ""
        self._stamps: dict[str, int] = {}
        self._marks: dict[str, Iterable[int]] = {}
        self._expected: set[str] = set()
        self._holders: dict[str, list[str]] = {}
        self._sources: OrderedDict[tuple[str, str], Source | None] = OrderedDict()
        self._kept = 0
        self.git, self.paths_at = lru_cache(4096)(self._git), lru_cache(8)(self._paths_at)

    def on_time(self, needed: float = 0) -> None:
        if time.monotonic() + needed > self._until:
            raise TimeoutError

    def stamp(self, path: str) -> int:
        if path not in self._stamps:
            self._stamps[path] = stamps.of(os.path.join(self.root, path))
        return self._stamps[path]

    def exists(self, path: str) -> bool:
        """A folder that git has emptied may still be there, holding only what is ignored."""
        is_there = self.stamp(path.rstrip("/")) != stamps.MISSING
        return is_there and (not path.endswith("/") or any(map(self.exists, self.names.inside(path))))

    def is_left_out(self, path: str) -> bool:
        """By a sparse checkout: it is committed and not here, yet git sees no deletion."""
        if self.exists(path):
            return False
        files = self.names.inside(path) if path.endswith("/") else [path]
        return any(each in self.paths_at(self.head) and each not in self.edited for each in files)

    def source(self, path: str) -> Source | None:
        """None for what is not there, and for what may not be read: credentials, links, binaries."""
        return self._keep("", path, self._read) if self.exists(path) else None

    def blob(self, id: str, path: str) -> Source | None:
        return self._keep(id, path, partial(self._blob, id))

    def commit_of(self, path: str) -> str:
        return self.head

    @cached_property
    def paths(self) -> set[str]:
        """Committed files that have since been deleted are among them."""
        if self.checkout:
            return self._listed("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if self.root in git.ancestors(os.path.realpath(os.path.expanduser("~"))):
            return set()
        try:
            return set(listing.walk(self.root, None, None, self.on_time).paths())
        except Invalid:  # too large to be a project
            return set()

    @cached_property
    def edited(self) -> set[str]:
        """Files that git knows, and that are not as in the last commit."""
        return self.differing(self.head) if self.head else set()

    def differing(self, commit: str) -> set[str]:
        return self._listed("diff", "-z", "--name-only", "--no-renames", commit, "--")

    @cached_property
    def names(self) -> Paths:
        return Paths(self.root, self.paths)

    def likeness(self, path: str, sketch: str) -> float:
        if path not in self._marks:
            self._marks[path] = source.rough_marks() if (source := self._read(path)) else ()
        return share(sketch, self._marks[path])

    @cached_property
    def uncommitted(self) -> str:
        """A digest that differs whenever the working tree does, given the same commit."""
        status = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        paths = [each[3:] for each in status.split("\0")[:-1]] if self.checkout else sorted(self.paths)
        return digest(*((path, stamps.of(os.path.join(self.root, path)) or time.time()) for path in paths))

    def holders(self, word: str) -> list[str]:
        """The files of code and configuration that hold a word. None, if very many do."""
        self.look_for([word])
        return self._holders[word]

    def expect(self, words: Iterable[str]) -> None:
        """Should the tree have to be searched, these are looked for in the same pass."""
        self._expected.update(words)

    def look_for(self, words: Iterable[str]) -> None:
        """One pass over the tree serves any number of words."""
        if not (wanted := sorted(set(words) - self._holders.keys())):
            return
        wanted, self._expected = sorted({*wanted, *self._expected} - self._holders.keys()), set()
        if self.checkout and len(wanted) < 60:
            patterns = [part for word in wanted for part in ("-e", word)]
            candidates = self.git("grep", "-z", "-l", "-I", "-F", "-w", "--untracked", *patterns).split("\0")[:-1]
        else:
            candidates = list(self.paths)
        finder, found = Finder(wanted), dict[str, list[str]]()
        for path in sorted(filter(is_searched, candidates)):
            self.on_time()
            for word in finder.words_in(reading.read(self.root, path)[0]):
                found.setdefault(word, []).append(path)
        self._holders |= {word: paths if len(paths := found.get(word, [])) <= MOST_HOLDERS else [] for word in wanted}

    def at(self, commit: str, path: str) -> Source | None:
        return self.blob(f"{commit}:{path}", path) if commit and "\n" not in path else None

    def blobs(self, ids: list[str]) -> list[bytes | None]:
        """None for one that is missing, as in a partial clone."""
        return git.blobs(self.git_bytes("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode()), len(ids))

    def git_bytes(self, *arguments: str, stdin: bytes = b"") -> bytes:
        self.on_time()
        if not self.checkout:
            return b""
        started, patience = time.monotonic(), min(self._until - time.monotonic(), 600)
        output = git.run_bytes(self.root, *arguments, timeout=patience, stdin=stdin)
        if time.monotonic() - started >= patience:
            raise TimeoutError
        return output

    def _git(self, *arguments: str) -> str:
        return self.git_bytes(*arguments).decode(errors="replace")

    def _paths_at(self, commit: str) -> set[str]:
        return self._listed("ls-tree", "-r", "-z", "--name-only", commit) if commit else set()

    def _listed(self, *arguments: str) -> set[str]:
        return set(self.git(*arguments).split("\0")) - {""}

    def _keep(self, version: str, path: str, read: Callable[[str], Source | None]) -> Source | None:
        """A parse cannot be broken off, so a hook is not handed a file unless there is time for one."""
        if (key := (version, path)) in self._sources:
            self._sources.move_to_end(key)
            return self._sources[key]
        if source := read(path):
            self.on_time(source.size / _PARSED_IN_A_SECOND if self._is_in_hook else 0)
            self._kept += source.size
        self._sources[key] = source
        while self._kept > _MOST_KEPT:
            self._kept -= oldest.size if (oldest := self._sources.popitem(last=False)[1]) else 0
        return source

    def _read(self, path: str) -> Source | None:
        self.on_time()
        whole = os.path.normpath(os.path.join(self.root, path))
        if exclusions.for_path(path) or os.path.realpath(whole) != whole:
            return None
        data, _, left_out = reading.read(self.root, path)
        return None if left_out else Source(path, data)

    def _blob(self, id: str, path: str) -> Source | None:
        data = None if exclusions.for_path(path) else self.blobs([id])[0]
        return None if data is None or exclusions.for_bytes(path, data) else Source(path, data)


class Finder:
    """Whole words, many at once."""

    def __init__(self, words: list[str]) -> None:
        self._words, self._automaton = words, BytesAhoCorasick([word.encode() for word in words])

    def words_in(self, data: bytes) -> set[str]:
        found = set()
        for n, start, end in self._automaton.find_matches_as_indexes(data, overlapping=True):
            if n not in found and not (data[start - 1 : start] + data[end : end + 1]).translate(None, _NOT_IN_WORDS):
                found.add(n)
        return {self._words[n] for n in found}


_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte != ord("_"))


def is_searched(path: str) -> bool:
    return not exclusions.for_path(path) and languages.ending(path) not in PROSE and roles.of(path) != "data"
