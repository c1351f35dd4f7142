"""Reading and searching the working tree, and asking git about its past."""

import os
import time
from collections import OrderedDict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from glob import glob

from ahocorasick_rs import BytesAhoCorasick

from eunoe.anchors.path_index import PathIndex
from eunoe.anchors.source_file import PROSE, SourceFile, sketch_overlap
from eunoe.anchors.status_cache import signatures_under
from eunoe.code import exclusions, file_roles, languages, listing
from eunoe.errors import Invalid, Unavailable
from eunoe.memories.places import Place
from eunoe.store.database import digest
from eunoe.system import file_signature, git, git_runner
from eunoe.text import display, intake

MAX_FILES_PER_WORD = 40  # a word in more is too common to follow
_MAX_CACHED = 8 << 20  # bytes of source, whose syntax trees take some thirty times that
_PARSED_IN_A_SECOND = 400_000  # bytes, on a slow machine
_MAY_ANSWER_NO = ("check-ignore", "grep", "merge-base", "rev-parse")  # git commands whose status 1 is no failure
_NEED_OLD_OBJECTS = ("blame", "cat-file", "diff", "diff-tree", "log", "ls-tree", "show")
_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte != ord("_"))


class WorkingTree:
    """Cached reads of a checkout's files and git history. Past the deadline they raise `TimeoutError`."""

    def __init__(self, place: Place, deadline: float = float("inf"), *, is_in_hook: bool = False) -> None:
        self._deadline, self._is_in_hook = deadline, is_in_hook
        self.root, self.checkout, self.branch = place.root, place.checkout, place.branch
        self.head = place.checkout.commit if place.checkout else ""
        self.signature = signatures_under(self.root)
        self._shingles: dict[str, Iterable[int]] = {}
        self._expected: set[str] = set()
        self._files_with: dict[str, list[str]] = {}
        self._sources: OrderedDict[tuple[str, str], SourceFile | None] = OrderedDict()
        self._cached_bytes = 0
        self.git, self.paths_at = lru_cache(4096)(self._git), lru_cache(8)(self._paths_at)

    def check_deadline(self, needed: float = 0) -> None:
        if time.monotonic() + needed > self._deadline:
            raise TimeoutError

    def exists(self, path: str) -> bool:
        """Return whether a file exists, or a folder holds one that is not ignored."""
        is_there = self.signature(path.rstrip("/")) != file_signature.MISSING
        return is_there and (not path.endswith("/") or any(map(self.exists, self.names.inside(path))))

    def is_left_out(self, path: str) -> bool:
        """Return whether a sparse checkout omits a path: it is committed and not here, yet not deleted."""
        if self.exists(path):
            return False
        files = self.names.inside(path) if path.endswith("/") else [path]
        return any(each in self.paths_at(self.head) and each not in self.edited for each in files)

    def source(self, path: str, blob: str = "") -> SourceFile | None:
        """Return a file, from disk or from a blob; or None if it is missing, or is credentials, a link or a binary."""
        return self._cached(blob, path) if blob or self.exists(path) else None

    def commit_of(self, path: str) -> str:
        return self.head

    @cached_property
    def paths(self) -> set[str]:
        """Every file that is not ignored, including committed files that have since been deleted."""
        if self.checkout:
            return self._listed("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if self.root in git.ancestors(os.path.realpath(os.path.expanduser("~"))):
            return set()
        try:
            return set(listing.walk(self.root, None, None, self.check_deadline).paths())
        except Invalid:  # too large to be a project
            return set()

    @cached_property
    def edited(self) -> set[str]:
        """The tracked files that differ from the last commit."""
        return self.differing(self.head) if self.head else set()

    def differing(self, commit: str) -> set[str]:
        return self._listed("diff", "-z", "--name-only", "--no-renames", commit, "--")

    @cached_property
    def names(self) -> PathIndex:
        return PathIndex(self.root, self.paths)

    def overlap(self, path: str, sketch: str) -> float:
        """Return the share of a MinHash sketch that is in the file at `path`, from 0 to 1."""
        if path not in self._shingles:
            self._shingles[path] = source.raw_shingles() if (source := self._read(path)) else ()
        return sketch_overlap(sketch, self._shingles[path])

    @cached_property
    def uncommitted(self) -> str:
        """A digest of the uncommitted files' paths and signatures, which changes when any of them does."""
        status = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        paths = [each[3:] for each in status.split("\0")[:-1]] if self.checkout else sorted(self.paths)
        return digest(*((path, file_signature.of_path(os.path.join(self.root, path)) or time.time()) for path in paths))

    def files_with(self, word: str) -> list[str]:
        """Return the code and config files that contain a word, or none if very many do."""
        self.search_words([word])
        return self._files_with[word]

    def expect(self, words: Iterable[str]) -> None:
        """Queue words for the next search of the tree, so that one pass serves them all."""
        self._expected.update(words)

    def search_words(self, words: Iterable[str]) -> None:
        """Search the code and config files for many words in one pass, and cache the results for `files_with`."""
        if not (wanted := sorted(set(words) - self._files_with.keys())):
            return
        wanted, self._expected = sorted({*wanted, *self._expected} - self._files_with.keys()), set()
        if self.checkout and len(wanted) < 60:
            patterns = [part for word in wanted for part in ("-e", word)]
            candidates = self.git("grep", "-z", "-l", "-I", "-F", "-w", "--untracked", *patterns).split("\0")[:-1]
        else:
            candidates = list(self.paths)
        finder, found = WordFinder(wanted), {word: list[str]() for word in wanted}
        for path in sorted(filter(is_searched, candidates)):
            self.check_deadline()
            for word in finder.words_in(listing.read_file(self.root, path)[0]):
                found[word].append(path)
        self._files_with |= {word: paths if len(paths) <= MAX_FILES_PER_WORD else [] for word, paths in found.items()}

    def source_at(self, commit: str, path: str) -> SourceFile | None:
        """Return a file as it was in a commit, or None."""
        return self.source(path, f"{commit}:{path}") if commit and "\n" not in path else None

    def blobs(self, ids: list[str]) -> list[bytes | None]:
        """Return the blobs' bytes, with None for one that is missing, as in a partial clone."""
        return git.parse_blobs(self.git_bytes("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode()), len(ids))

    def find_commit(self, revision: str) -> str:
        """Return a revision's commit, or "" if there is none, as after a rebase or before the first commit."""
        return self.git("rev-parse", "-q", "--verify", f"{revision}^{{commit}}").strip()

    @cached_property
    def has_commits(self) -> bool:
        return bool(self.head or self.find_commit("HEAD"))  # with reftables, `head` cannot be read from disk

    def git_bytes(self, *arguments: str, stdin: bytes = b"", folder: str = "") -> bytes:
        """Run git and return its output, empty outside a repository. Failure raises `Unavailable` or `TimeoutError`."""
        self.check_deadline()
        if not self.checkout:
            return b""
        timeout, allow = min(self._deadline - time.monotonic(), 600), [1] if arguments[0] in _MAY_ANSWER_NO else []
        try:
            return git_runner.run(folder or self.root, *arguments, stdin=stdin, timeout=timeout, allow=allow)
        except git_runner.GitTimeout:
            raise TimeoutError from None
        except git_runner.GitFailed as error:
            is_partial = glob("objects/pack/*.promisor", root_dir=self.checkout.common)
            if is_partial and error.status == 128 and arguments[0] in _NEED_OLD_OBJECTS:
                return b""  # a partial clone lacks them and may not fetch, so it counts as shallow
            cause = error.hint or display.line(intake.redact_and_truncate(error.output, 2000), 300)
            raise Unavailable(f"{error}: {cause}") from None

    def _git(self, *arguments: str) -> str:
        return self.git_bytes(*arguments).decode(errors="replace")

    def _paths_at(self, commit: str) -> set[str]:
        exists = commit and (commit == self.head or self.find_commit(commit))
        return self._listed("ls-tree", "-r", "-z", "--name-only", commit) if exists else set()

    def _listed(self, *arguments: str) -> set[str]:
        return set(self.git(*arguments).split("\0")) - {""}

    def _cached(self, blob: str, path: str) -> SourceFile | None:
        """Return a file or blob through an LRU cache. Raises `TimeoutError` if a hook has no time left to parse it."""
        if (key := (blob, path)) in self._sources:
            self._sources.move_to_end(key)
            return self._sources[key]
        if source := self._read_blob(blob, path) if blob else self._read(path):
            self.check_deadline(source.size / _PARSED_IN_A_SECOND if self._is_in_hook else 0)
            self._cached_bytes += source.size
        self._sources[key] = source
        while self._cached_bytes > _MAX_CACHED:
            _, oldest = self._sources.popitem(last=False)
            self._cached_bytes -= oldest.size if oldest else 0
        return source

    def _read(self, path: str) -> SourceFile | None:
        self.check_deadline()
        whole = os.path.normpath(os.path.join(self.root, path))
        if exclusions.for_path(path) or os.path.realpath(whole) != whole:
            return None
        data, _, left_out = listing.read_file(self.root, path)
        return None if left_out else SourceFile(path, data)

    def _read_blob(self, id: str, path: str) -> SourceFile | None:
        data = None if exclusions.for_path(path) else self.blobs([id])[0]
        return None if data is None or exclusions.for_bytes(path, data) else SourceFile(path, data)


class WordFinder:
    """Finds many whole words in one pass."""

    def __init__(self, words: list[str]) -> None:
        self._words, self._automaton = words, BytesAhoCorasick([word.encode() for word in words])

    def words_in(self, data: bytes) -> set[str]:
        found = set()
        for n, start, end in self._automaton.find_matches_as_indexes(data, overlapping=True):
            if n not in found and not (data[start - 1 : start] + data[end : end + 1]).translate(None, _NOT_IN_WORDS):
                found.add(n)
        return {self._words[n] for n in found}


def is_searched(path: str) -> bool:
    """Return whether a file is code or configuration, in which words are searched for."""
    return (
        not exclusions.for_path(path) and languages.extension(path) not in PROSE and file_roles.classify(path) != "data"
    )
