"""Finding a text in the memory files and their history, and erasing a file's earlier versions from git."""

import io
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from eunoe.errors import NotFound
from eunoe.files import document, file_paths, letta_import, repository
from eunoe.files.document import UnreadableFile
from eunoe.memories import kinds, permissions
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database
from eunoe.system import git

_ERASED = kinds.ERASED_TEXT.encode()
_BATCH_SIZE = 200  # versions held in memory


class FileMatches(NamedTuple):
    """The paths of the memory files that have a text."""

    files: list[str]  # that have it now
    history: list[str]  # that have it only in an earlier version, or in the reason for one


class PurgedFiles(NamedTuple):
    """The result of erasing the earlier versions of some files."""

    paths: list[str]
    versions: int
    remaining: list[str]  # whose present text stays
    synced: bool  # sync has versions of files too


class _Change(NamedTuple):
    commit: str
    path: str
    blob: str  # "" for a deletion
    source: str  # the path that it was moved from, if any


def find_text(home: str, is_in: Callable[[str], bool]) -> FileMatches:
    """Commit pending edits, then find the memory files whose text, history or commit messages pass `is_in`."""
    if not (head := repository.commit_pending(home)):
        return FileMatches([], [])
    changes, test = _changes(home), cache(is_in)
    ids, matching = list({each.blob for each in changes if each.blob}), set[str]()
    for at in range(0, len(ids), _BATCH_SIZE):
        blobs = repository.read_blobs(file_paths.folder(home), ids[at : at + _BATCH_SIZE])
        matching |= {id for id, raw in blobs.items() if any(map(test, _parts(raw)))}
    log = repository.run(home, "log", "--all", "-z", "--format=%H%n%B")
    messages = (each.partition("\n") for each in log.split("\0"))
    matching |= {commit for commit, _, message in messages if test(message)}
    now = {path for path, id in repository.list_tree(home, head).items() if id in matching}
    ever = {each.path for each in changes if matching & {each.blob, each.commit}}
    return FileMatches(sorted(now), sorted(ever - now))


def _parts(raw: bytes) -> list[str]:
    """Split a file into paragraphs and list items, most of which a version shares with the one before."""
    try:
        return re.split(r"\n\n|\n(?=[-*] )", document.decode_unredacted("any.md", raw))
    except UnreadableFile:
        return []


def purge(here: Workspace, typed: str, *, apply: bool = True) -> PurgedFiles:
    """Erase the earlier versions of a memory file or folder from git, through renames. Without `apply`, count them."""
    permissions.require_user(here, "erase the history of a file")
    with repository.lock(here.home):
        history = _changes(here.home) if repository.commit_pending(here.home) else []
        if not (names := file_paths.select({each.path for each in history}, typed)):
            raise NotFound(f"No file in the history is called {file_paths.label(typed)}. `eunoe files log` lists them.")
        return _erase(here.db, history, names, apply=apply)


def erase_history(db: Database, wanted: Collection[str]) -> None:
    """Erase the earlier versions of these memory files from git. Later commits get new ids."""
    with repository.lock(db.home):
        if repository.commit_pending(db.home):
            _erase(db, _changes(db.home), wanted, apply=True)


def _erase(db: Database, history: list[_Change], wanted: Collection[str], *, apply: bool) -> PurgedFiles:
    names, changes = set(wanted), list[_Change]()
    for change in history:
        if change.path in names:
            names |= {change.source} - {""}
            changes.append(change)
    present = repository.list_tree(db.home, str(repository.head(db.home))) if changes else {}
    blobs = {each.blob for each in changes}
    earlier = blobs - {"", *present.values()}
    if apply and changes:
        _rewrite(db, earlier, {each.commit for each in changes})
    remaining = sorted(path for path, id in present.items() if id in blobs)
    return PurgedFiles(sorted(names), len(earlier), remaining, are_synced(db))


def are_synced(db: Database) -> bool:
    """Return whether the change log holds versions of memory files, which sync may have sent."""
    return bool(db.value("SELECT 1 FROM changes WHERE kind = 'file'"))


def _changes(home: str) -> list[_Change]:
    """Return every change to a file in the git history, newest first."""
    options = "--all", "--topo-order", "--raw", "-z", "--no-abbrev", "--root", "-M", "--diff-merges=first-parent"
    fields, commit, found = iter(repository.run(home, "log", *options, "--format=%H").split("\0")), "", []
    for field in map(str.strip, fields):
        if not field.startswith(":"):
            commit = field
            continue
        _, mode, _, blob, status = field.split()
        source = next(fields) if status.startswith("R") else ""
        found.append(_Change(commit, next(fields), blob if mode.startswith("100") else "", source))
    return found


def _rewrite(db: Database, blobs: set[str], commits: set[str]) -> None:
    """Rewrite the memory files' git history without these blobs and these commits' messages, and prune the old."""
    options = "--all", "--no-data", "--show-original-ids", "--signed-tags=strip", "--reencode=no"
    exported = io.BytesIO(repository.run_in(file_paths.folder(db.home), "fast-export", *options))
    stream, marks, mark, commit = list[bytes](), dict[str, bytes](), b"", ""
    for line in exported:
        word, _, rest = line.rstrip(b"\n").partition(b" ")
        if word == b"mark":
            mark = rest
        elif word == b"original-oid":
            commit = rest.decode()
            marks[commit] = mark
        elif word == b"data":
            message = exported.read(int(rest))
            if commit in commits:  # the trailer stays, or a Letta import would bring the commit again
                message = b"\n\n".join([_ERASED, *re.findall(rb"(?m)^%s: .*" % letta_import.TRAILER.encode(), message)])
            line = git.data_command(message)
        elif word == b"M" and (entry := rest.split(b" ", 2))[1].decode() in blobs:
            line = b"D %s\n" % entry[2]
        stream.append(line)
    # Sync takes a history that lacks the commit it last saw for a replaced one, and would bring deleted files back.
    seen = marks.get(db.value("SELECT value FROM meta WHERE name = 'files'"))
    stream += [b"get-mark %s\n" % seen] if seen else []
    now = repository.run(db.home, "fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, b"done\n"]))
    if seen:
        with db.write():
            db.run("UPDATE meta SET value = ? WHERE name = 'files'", now.strip())
    repository.run(db.home, "reset", "--quiet")
    repository.run(db.home, "reflog", "expire", "--expire=now", "--all")
    repository.run(db.home, "gc", "--quiet", "--prune=now")
