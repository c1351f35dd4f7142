"""Reading the git history of the visible memory files. The user's uncommitted changes are committed first."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from eunoe.errors import Invalid, NotFound
from eunoe.files import document, file_paths, line_edits, repository
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.visibility import VisibleFiles
from eunoe.text import intake
from eunoe.text.diff import unified

_PAGE = 500  # commits asked of git at a time


class LogEntry(NamedTuple):
    """One commit, with the visible files that it changed."""

    commit: str
    created_at: int
    author: str
    reason: str
    paths: list[str]


class FileChange(NamedTuple):
    """A file before and after a commit. None means that it did not exist."""

    path: str
    before: MemoryFile | None
    after: MemoryFile | None


def undo_command(commit: str) -> str:
    return f"eunoe files revert {commit[:8]}"


def entries(visible: VisibleFiles, limit: int, path: str | None = None) -> list[LogEntry]:
    """Commit pending edits, then return the latest commits: of all visible memory files, or of one through renames."""
    found, skip = list[LogEntry](), 0
    only = ["--follow", "--", visible.find(path) or visible.validate(path)] if path else []
    size = -1 if path else _PAGE  # git cannot skip while it follows
    head = repository.commit_pending(visible.home)
    while head and len(found) < limit:
        page = list(_read_log(visible, f"--max-count={size}", f"--skip={skip}", head, *only))
        found += [entry for entry in page if entry.paths]
        head, skip = head if len(page) == size else None, skip + size
    return found[:limit]


def find(visible: VisibleFiles, commit: str) -> LogEntry:
    """Return the commit to visible memory files whose id has this prefix, or raise. Pending edits are committed."""
    commit = commit.strip().lower()
    if not (4 <= len(commit) <= 64 and set(commit) <= set("0123456789abcdef")):
        raise Invalid(f"{commit[:40]!r} is not a commit. Give an id from `eunoe files log`.")
    if repository.commit_pending(visible.home):
        id = repository.run(visible.home, "rev-parse", "-q", "--verify", f"{commit}^{{commit}}", allow=[1]).strip()
        for entry in _read_log(visible, "--max-count=1", "--diff-merges=first-parent", id) if id else ():
            if entry.paths:
                return entry
    raise NotFound(f"No one commit that changed these files starts with {commit}. `eunoe files log` lists them.")


def changes(home: str, commit: str) -> list[FileChange]:
    """Return every memory file that a commit changed, before and after."""
    parents = repository.run(home, "rev-list", "--max-count=1", "--parents", commit).split()[1:]
    old, new = repository.list_tree(home, parents[0]) if parents else {}, repository.list_tree(home, commit)
    changed = sorted(path for path in old | new if old.get(path) != new.get(path))
    blobs = (side[path] for side in (old, new) for path in changed if path in side)
    texts = repository.read_blobs(file_paths.folder(home), blobs)
    found = []
    for path in changed:
        with suppress(UnreadableFile):  # committed by hand, and never a memory file
            sides = (document.parse(path, texts[side[path]]) if path in side else None for side in (old, new))
            found.append(FileChange(path, *sides))
    return found


def diff(visible: VisibleFiles, entry: LogEntry) -> str:
    """Return a commit's changes to the visible files as a unified diff."""
    rows: list[str] = []
    for path, *sides in changes(visible.home, entry.commit):
        if path in entry.paths:
            old, new = ([line.rstrip("\n") for line in line_edits.split(side.text)] if side else [] for side in sides)
            was, now = (path if side else "/dev/null" for side in sides)
            if hunks := unified(old, new):
                rows += [f"--- {was}", f"+++ {now}", *hunks]
    return "\n".join(rows)


def _read_log(visible: VisibleFiles, *arguments: str) -> Iterator[LogEntry]:
    form = "--format=%x00%x00%H%n%at%n%an%n%s"  # no name or message holds a NUL
    output = repository.run(visible.home, "log", form, "--name-only", "--no-renames", "--root", *arguments)
    for record in output.split("\0\0")[1:]:
        commit, at, author, reason, *names = record.split("\n")
        hidden = {name for name in names if name and not visible.covers(file_paths.area(name))}
        paths = [name for name in names if name and name not in hidden and not file_paths.invalid_reason(name)]
        if hidden:
            reason = "Edit several files"  # its own words may be of one that is out of view
        author, reason = map(intake.redact_and_truncate, (author, reason))
        yield LogEntry(commit, int(at or 0), author, reason, paths)
