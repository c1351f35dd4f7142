"""Listing and reading the files that may be indexed. A folder is listed again only if it or its rules changed."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from eunoe.code import exclusions, gitignore
from eunoe.code.gitignore import IgnoreFile
from eunoe.errors import Invalid
from eunoe.system import file_signature, git

MAX_FILES = 100_000
_MAX_FOLDERS = 200_000
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)  # follow no link, and wait for no pipe


class ListedFolder(NamedTuple):
    """One folder's files, subfolders and exclusions, with the signatures that tell whether they are out of date."""

    signature: int
    rules: dict[str, int]  # its ignore files, with their signatures
    folders: list[str]
    files: list[str]
    left_out: dict[str, str]  # a name, with a slash for a folder, and why. What is ignored is not named at all


class Listing(NamedTuple):
    """The listed contents of every folder under a root, which are stored with the index."""

    outer: gitignore.OuterFiles
    signatures: list[int]  # of `outer.watched`
    folders: dict[str, ListedFolder]  # by their paths from the root, which end in a slash; the root's is empty

    @classmethod
    def load(cls, stored: list[Any]) -> "Listing":
        outer, signatures, folders = stored
        folders = {prefix: ListedFolder._make(folder) for prefix, folder in folders.items()}
        return cls(gitignore.OuterFiles(*outer), signatures, folders)

    def paths(self) -> list[str]:
        return [prefix + name for prefix, folder in self.folders.items() for name in folder.files]


def walk(
    root: str, checkout: git.Checkout | None, known: Listing | None, on_step: Callable[[], None] = lambda: None
) -> Listing:
    """List the indexable files under a root, reusing the folders of an earlier listing that have not changed."""
    now, base = time.time_ns(), os.path.join(root, "")
    is_same_kind = known and bool(known.outer.files) == bool(checkout)  # a folder may have become a repository
    if known and is_same_kind and _are_unchanged(known.outer.watched, known.signatures, now):
        outer = known.outer
    else:
        outer, known = gitignore.outer_files(root, checkout), None
    found, count = Listing(outer, _signatures(outer.watched, now), {}), 0
    stack = [("", [IgnoreFile(*each) for each in outer.files], known.folders if known else {})]
    while stack:
        on_step()
        prefix, rules, before = stack.pop()
        path, folder = base + prefix, before.get(prefix)
        own = file_signature.of_path(path[:-1] or path, now, follow=not prefix)
        rules_before = folder.rules if folder else {}
        same_rules = _are_unchanged([path + name for name in rules_before], rules_before.values(), now)
        if not (folder and same_rules and own == folder.signature != file_signature.UNSURE):
            listed = _list(path, prefix, own, rules, now, in_git=bool(checkout))
            if not (folder and same_rules and list(folder.rules) == list(listed.rules)):
                before = {}  # its rules hold for all below it
            folder = listed
        found.folders[prefix] = folder
        if folder.rules:
            rules = rules + [IgnoreFile(path + name, path) for name in folder.rules]
        stack += [(f"{prefix}{name}/", rules, before) for name in folder.folders]
        count += len(folder.files)
        if count > MAX_FILES or len(found.folders) > _MAX_FOLDERS:
            raise limit_error(root, f"{MAX_FILES:,} files" if count > MAX_FILES else f"{_MAX_FOLDERS:,} folders")
    return found


def read_file(root: str, path: str) -> tuple[bytes, int, str | None]:
    """Return a file's bytes, its signature, and why it must not be indexed, or None. Links are never followed."""
    now = time.time_ns()
    try:
        with open(os.path.join(root, path), "rb", opener=lambda name, flags: os.open(name, flags | _NO_FOLLOW)) as file:
            status = os.fstat(file.fileno())
            signature = file_signature.of_stat(status, now)
            if status.st_nlink > 1 or not stat.S_ISREG(status.st_mode):
                return b"", signature, "link"
            data = file.read(min(status.st_size, exclusions.MAX_FILE_BYTES) + 1)
    except OSError:
        return b"", file_signature.UNSURE, "cannot be read"
    return data, signature, exclusions.for_bytes(path, data)


def limit_error(root: str, limit: str) -> Invalid:
    advice = f"List what to leave out in {gitignore.EUNOEIGNORE}, or index one of its folders with --repo."
    return Invalid(f"{root} has more than {limit} to index, which is the limit. {advice}")


def _list(path: str, prefix: str, own: int, above: list[IgnoreFile], now: int, *, in_git: bool) -> ListedFolder:
    folder = ListedFolder(own, {}, [], [], {})
    try:
        with os.scandir(path) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError:
        return folder._replace(left_out={"": "cannot be read"})
    names = set(entries)
    reason = "another repository" if in_git and ".git" in names else exclusions.for_contents(names)
    if prefix and reason and gitignore.is_ignored(above, path, own=True) is None:
        return folder._replace(left_out={"": reason})
    for name in (gitignore.GITIGNORE, gitignore.EUNOEIGNORE):
        if name in names and os.path.isfile(path + name):
            folder.rules[name] = file_signature.of_path(path + name, now, follow=True)
    rules = above + [IgnoreFile(path + name, path) for name in folder.rules]
    for name in sorted(names.difference(exclusions.VCS_FOLDERS)):
        is_folder = entries[name].is_dir(follow_symlinks=False)
        shown = f"{name}/" if is_folder else name
        ignored_by_own = gitignore.is_ignored(rules, path + shown, own=True)
        if ignored_by_own or (ignored_by_own is None and gitignore.is_ignored(rules, path + shown, own=False)):
            continue
        reason = exclusions.for_folder(prefix, name, names) if is_folder else exclusions.for_file(prefix, name)
        if ignored_by_own is False and reason != exclusions.CREDENTIALS:
            reason = None
        if not (is_folder or entries[name].is_file(follow_symlinks=False)):
            reason = "link" if entries[name].is_symlink() else "binary"
        elif not name.isprintable():
            shown, reason = ascii(shown), "unprintable name"
        elif len((prefix + name).encode()) > exclusions.MAX_PATH_BYTES:
            reason = reason or "too long a path"
        if reason:
            folder.left_out[shown] = reason
        elif is_folder:
            folder.folders.append(name)
        else:
            folder.files.append(name)
    return folder


def _signatures(paths: Iterable[str], now: int) -> list[int]:
    return [file_signature.of_path(path, now, follow=True) for path in paths]


def _are_unchanged(paths: Iterable[str], before: Iterable[int], now: int) -> bool:
    after = _signatures(paths, now)
    return after == list(before) and file_signature.UNSURE not in after
