"""The git repository under `files/`. The files on disk are authoritative, and git is their history.

A file in which a person typed a secret is committed redacted and left as it is on disk, so git always sees it as
modified. Every change therefore goes through `write_and_commit`, never git's own add, merge or checkout.
"""

import hashlib
import os
import threading
import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from eunoe.errors import Busy, Invalid, Unavailable
from eunoe.files import document, file_paths, journal, line_edits
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.file_paths import folder
from eunoe.store import announcements, stale_files
from eunoe.system import disk, git, git_runner, jobs, locks
from eunoe.text import display, intake

BRANCH = "main"
_REF = f"refs/heads/{BRANCH}"
_NAME, _ADDRESS = "Eunoe", "eunoe@localhost"
_LOCK_TIMEOUT = 30  # seconds
_ABANDONED = 60  # seconds after which one of git's own lock files is a killed process's
_CONFIG = {
    "user.name": _NAME,
    "user.email": _ADDRESS,
    "commit.gpgSign": "false",
    "log.showSignature": "false",
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.autocrlf": "false",
    "core.fileMode": "false",
    "core.fsync": "committed,reference",
    "gc.autoDetach": "false",
}
_lock_holders: set[tuple[int, str]] = set()


class NewCommit(NamedTuple):
    """A commit to be made."""

    contents: Mapping[str, bytes | None]  # already redacted; None deletes
    message: str
    author: str
    at: float | None = None


@contextmanager
def lock(home: str) -> Iterator[None]:
    """Hold the lock for changing memory files. A thread that has it may take it again."""
    if (holder := (threading.get_ident(), os.path.realpath(home))) in _lock_holders:
        yield
        return
    busy = Busy("Another process is changing the memory files. Try again when it has finished.")
    with locks.Lock(os.path.join(home, file_paths.LOCK), _LOCK_TIMEOUT, busy):
        _lock_holders.add(holder)
        try:
            yield
        finally:
            _lock_holders.discard(holder)


def run(home: str, *arguments: str, stdin: bytes = b"", allow: Container[int] = ()) -> str:
    """Run git on the memory files and return its output. `allow` holds the exit statuses that are no failure."""
    return run_in(folder(home), *arguments, stdin=stdin, allow=allow).decode(errors="replace")


def run_in(place: str, *arguments: str, stdin: bytes | str = b"", allow: Container[int] = ()) -> bytes:
    """Run git in the repository at `place`, isolated from the user's settings. A failure is `Unavailable`."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    try:
        return git_runner.run(place, *arguments, mode="isolated", stdin=data, timeout=300, allow=allow, config=_CONFIG)
    except git_runner.GitMissing:
        raise Unavailable("Memory files keep their history in git, which is not installed. Install it.") from None
    except git_runner.GitFailed as error:
        cause = error.hint or display.line(intake.redact_and_truncate(error.output, 2000), 300)
        raise Unavailable(f"{error}: {cause}") from None


def exists(home: str) -> bool:
    return stale_files.is_complete_repository(_git_path(home))


def head(home: str) -> str | None:
    found = run(home, "for-each-ref", "--format=%(objectname)", _REF).strip() if exists(home) else ""
    return found or None


def ensure(home: str) -> str:
    """Create the memory files' git repository if need be, and return HEAD. Raise if it cannot take a commit."""
    with lock(home):
        stale_files.remove_git_leftovers(_git_path(home), _ABANDONED)
        if not exists(home):
            disk.make_folder(folder(home))
            was_empty = not os.listdir(folder(home))
            run(home, "init", "--quiet", "--template=", f"--initial-branch={BRANCH}")
            if was_empty:
                disk.write(file_paths.on_disk(home, file_paths.MADE_BY_US), "")
        if not os.path.exists(attributes := _git_path(home, "info", "attributes")):
            disk.write(attributes, "* -text -filter -ident -working-tree-encoding\n")
        if not (found := head(home)) and blocked_reason(home):  # a person's own `git init` may have chosen another name
            run(home, "branch", "--move", BRANCH)
        if why := blocked_reason(home):
            raise Unavailable(why)
        return found or head(home) or _commit(home, None, [NewCommit({}, "Start the memory files", _NAME, 0)])


def blocked_reason(home: str) -> str:
    """Return why no commit can be made, such as a merge that the user has begun there, or ""."""
    if os.path.exists(_git_path(home, "MERGE_HEAD")):
        return f"A merge is under way in {folder(home)}. Finish it, or run `git merge --abort` there."
    if run(home, "symbolic-ref", "--quiet", "HEAD", allow=[1]).strip() != _REF:
        return f"{folder(home)} is not on its branch. Run `git switch {BRANCH}` there."
    return ""


def commit_pending(home: str, reason: str = "") -> str | None:
    """Commit hand edits to memory files, after undoing an interrupted write. Return HEAD, or None if no files."""
    if not exists(home) and not any(file_paths.walk(home)):
        return None
    with lock(home):
        parent = ensure(home)
        journal.recover(home, parent)
        if not (changed := pending_changes(home, parent)):
            return parent
        names = ", ".join(list(changed)[:3]) + (f" and {len(changed) - 3:,} more" if len(changed) > 3 else "")
        return _commit(home, parent, [NewCommit(changed, reason or f"Edit {names}", "user")])


def pending_changes(home: str, commit: str) -> dict[str, bytes | None]:
    """Return the memory files that differ on disk from a commit, as redacted bytes, or None if deleted."""
    known, changed, unread = list_tree(home, commit), dict[str, bytes | None](), list[str]()
    for path in file_paths.walk(home):
        id = known.pop(path, "")
        try:
            raw = document.read_bytes(home, path)
            stored = raw if _has_blob_id(raw, id) else document.parse(path, raw).stored
            if not _has_blob_id(stored, id):
                changed[path] = stored
        except UnreadableFile:
            unread.append(f"{path}/")
    return changed | {path: None for path in known if not path.startswith(tuple(unread))}


def _has_blob_id(data: bytes, id: str) -> bool:
    return hashlib.new("sha256" if len(id) == 64 else "sha1", b"blob %d\0%s" % (len(data), data)).hexdigest() == id


def list_tree(home: str, commit: str) -> dict[str, str]:
    """Return the memory files of a commit, with the ids of their blobs."""
    rows = (row.partition("\t") for row in run(home, "ls-tree", "-r", "-z", commit).split("\0"))
    files = {path: facts.split()[2] for facts, _, path in rows if facts.startswith("100")}
    return {path: id for path, id in files.items() if not file_paths.invalid_reason(path)}


def read_blobs(place: str, ids: Iterable[str]) -> dict[str, bytes]:
    """Return the contents of git blobs by id, from the repository at `place`."""
    wanted = list(dict.fromkeys(ids))
    output = run_in(place, "cat-file", "--batch", stdin="".join(f"{id}\n" for id in wanted))
    blobs = git.parse_blobs(output, len(wanted))
    if None in blobs:
        raise Unavailable(f"The repository in {place} lacks part of its history. `git fsck` there says which.")
    return {id: blob or b"" for id, blob in zip(wanted, blobs, strict=True)}


def write_and_commit(
    home: str, written: Mapping[str, bytes | None], commits: Sequence[NewCommit], *, exact: bool = False
) -> str:
    """Write files and make their commits, all or nothing. Call it with the lock held, after `commit_pending`.

    Unless it is `exact`, the text comes from elsewhere and lacks this device's redacted secrets. Lines that stay then
    keep their bytes here. Where that cannot be, the file is first copied to one that ends in `.orig`.
    """
    parent, written, copies = head(home) or ensure(home), dict(written), dict[str, bytes]()
    last = dict(commits[-1].contents)
    try:
        for path, data in written.items():
            journal.require_clear_path(home, path)
            if not exact and (raw := journal.read(home, path)) is not None:
                try:
                    kept = _apply_keeping_secrets(document.parse(path, raw), data)
                    written[path], last[path] = (kept.raw, kept.stored) if kept else (None, None)
                except Invalid:
                    copies[f"{path}.{os.urandom(2).hex()}.orig"] = raw
        journal.replace(home, parent, written | copies)
        commit = _commit(home, parent, [*commits[:-1], commits[-1]._replace(contents=last)])
    except OSError as error:
        raise Unavailable(f"The memory files cannot be written ({error}). Nothing was changed.") from error
    finally:
        journal.recover(home, head(home))
    for copy in copies:
        announcements.post(home, f"A memory file with text that no commit has was replaced. It is now {copy}.")
    return commit


def _apply_keeping_secrets(now: MemoryFile, data: bytes | None) -> MemoryFile | None:
    if data is not None:
        return document.parse(now.path, line_edits.apply_text(now, document.parse(now.path, data).text))
    if now.has_secrets:
        raise line_edits.hidden_text_error(now)
    return None


def _commit(home: str, parent: str | None, commits: Sequence[NewCommit]) -> str:
    """Make commits from the bytes given, never from disk, and return HEAD. Unless sync made them, start a sync."""
    stream = []
    for n, (changed, message, author, at) in enumerate(commits):
        name = display.line(author.replace("<", "").replace(">", ""), 80) or _NAME
        when = f"<{_ADDRESS}> {int(time.time() if at is None else at)} +0000"
        stream.append(f"commit {_REF}\nauthor {name} {when}\ncommitter {_NAME} {when}\n".encode())
        stream.append(git.data_command(message.encode()))
        if parent and n == 0:
            stream.append(f"from {parent}\n".encode())
        for path, data in sorted(changed.items(), key=lambda each: each[1] is not None):
            if data is None:
                stream.append(f"D {path}\n".encode())
            else:
                stream += [f"M 100644 inline {path}\n".encode(), git.data_command(data)]
    run(home, "fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))
    for command in (["reset"], ["gc", "--auto"]):  # the index only serves whoever runs git there
        with suppress(Unavailable):
            run(home, *command, "--quiet")
    if commits[-1].author != "sync":
        jobs.sync_soon(home)
    return str(head(home))


def _git_path(home: str, *names: str) -> str:
    return os.path.join(folder(home), ".git", *names)
