"""Finding a text in the files and their history, and taking a file's earlier versions out of git for good."""

import io
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from eunoe import git
from eunoe.errors import Invalid, NotFound
from eunoe.files import document, letta, paths, repository
from eunoe.files.document import Unreadable
from eunoe.memories.workspace import Workspace

_ERASED = b"[erased]"
_AT_ONCE = 200  # versions held in memory


class Traces(NamedTuple):
    files: list[str]  # that have it now
    history: list[str]  # that have it only in an earlier version, or in the reason for one


class Purged(NamedTuple):
    paths: list[str]
    versions: int
    remaining: list[str]  # whose present text stays
    synced: bool  # sync has versions of files too, which this does not reach


class _Change(NamedTuple):
    commit: str
    path: str
    blob: str  # "" for a deletion
    source: str  # the path that it was moved from, if any


def traces(home: str, is_in: Callable[[str], bool]) -> Traces:
    if not (head := repository.settle(home)):
        return Traces([], [])
    changes, test = list(_changes(home)), cache(is_in)
    ids, holding = list({each.blob for each in changes if each.blob}), set[str]()
    for at in range(0, len(ids), _AT_ONCE):
        for id, raw in repository.contents(paths.folder(home), ids[at : at + _AT_ONCE]).items():
            holding |= {id} if any(map(test, _parts(raw))) else set()
    messages = (
        each.partition("\n") for each in repository.run(home, "log", "--all", "-z", "--format=%H%n%B").split("\0")
    )
    holding |= {commit for commit, _, message in messages if test(message)}
    now = {path for path, id in repository.tree(home, head).items() if id in holding}
    return Traces(sorted(now), sorted({each.path for each in changes if holding & {each.blob, each.commit}} - now))


def _parts(raw: bytes) -> list[str]:
    """Paragraphs and list items, most of which a version shares with the one before."""
    try:
        return re.split(r"\n\n|\n(?=[-*] )", document.unredacted("any.md", raw))
    except Unreadable:
        return []


def purge(here: Workspace, typed: str, *, apply: bool = True) -> Purged:
    """Of a file or a folder, back through its renames. Later commits get new ids."""
    if here.origin != "user":
        raise Invalid("Only the user erases the history of a file. Run this in a terminal of your own.")
    home = here.home
    with repository.held(home):
        history, changes = list(_changes(home)) if (head := repository.settle(home)) else [], list[_Change]()
        names = set(paths.meant({each.path for each in history}, typed))
        for change in history:
            if change.path in names:
                names |= {change.source} - {""}
                changes.append(change)
        if not (head and changes):
            raise NotFound(f"No file in the history is called {paths.label(typed)}. `eunoe files log` lists them.")
        present = repository.tree(home, head)
        doomed = {each.blob for each in changes} - {"", *present.values()}
        if apply:
            _rewrite(here, doomed, {each.commit for each in changes})
    synced = bool(here.db.value("SELECT 1 FROM changes WHERE kind = 'file'"))
    kept = {each.blob for each in changes}
    return Purged(sorted(names), len(doomed), sorted(path for path, id in present.items() if id in kept), synced)


def _changes(home: str) -> Iterator[_Change]:
    """The newest first."""
    options = "--all", "--topo-order", "--raw", "-z", "--no-abbrev", "--root", "-M", "--diff-merges=first-parent"
    fields, commit = iter(repository.run(home, "log", *options, "--format=%H").split("\0")), ""
    for field in map(str.strip, fields):
        if not field.startswith(":"):
            commit = field
            continue
        _, mode, _, blob, status = field.split()
        source = next(fields) if status.startswith("R") else ""
        yield _Change(commit, next(fields), blob * mode.startswith("100"), source)


def _rewrite(here: Workspace, blobs: set[str], commits: set[str]) -> None:
    """Every commit is made again, without those contents, and `commits` without their reasons."""
    options = "--all", "--no-data", "--show-original-ids", "--signed-tags=strip", "--reencode=no"
    exported = io.BytesIO(repository.run_bytes(here.home, "fast-export", *options))
    stream, marks, mark, commit = list[bytes](), dict[str, bytes](), b"", ""
    for line in exported:
        word, _, rest = line.rstrip(b"\n").partition(b" ")
        if word == b"mark":
            mark = rest
        elif word == b"original-oid":
            marks[commit := rest.decode()] = mark
        elif word == b"data":
            message = exported.read(int(rest))
            if commit in commits:  # an import knows by its last line what it has brought
                message = b"\n\n".join([_ERASED, *re.findall(rb"(?m)^%s: .*" % letta.MARK.encode(), message)])
            line = git.data_command(message)
        elif word == b"M" and (entry := rest.split(b" ", 2))[1].decode() in blobs:
            line = b"D %s\n" % entry[2]
        stream.append(line)
    # Sync takes a history that lacks the commit it last saw for a replaced one, and would bring deleted files back.
    seen = marks.get(here.db.value("SELECT value FROM meta WHERE name = 'files'"))
    stream += [b"get-mark %s\n" % seen] if seen else []
    now = repository.run(here.home, "fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, b"done\n"]))
    if seen:
        with here.db.write():
            here.db.run("UPDATE meta SET value = ? WHERE name = 'files'", now.strip())
    repository.run(here.home, "reset", "--quiet")
    repository.run(here.home, "reflog", "expire", "--expire=now", "--all")
    repository.run(here.home, "gc", "--quiet", "--prune=now")
