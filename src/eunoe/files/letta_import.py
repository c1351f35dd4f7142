"""Importing a Letta Code memory repository: each commit again, redacted, on top of ours. The source is only read."""

import os
import re
from typing import NamedTuple

from eunoe.errors import Invalid, NotFound, Unavailable
from eunoe.files import document, file_paths, limits, repository
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.edit_rules import Changeset
from eunoe.files.file_paths import ROOT, label
from eunoe.files.repository import NewCommit
from eunoe.files.visibility import VisibleFiles
from eunoe.memories.workspace import Workspace
from eunoe.system.progress import Progress, no_progress
from eunoe.text import display, intake

_MAX_COMMITS, _MAX_BYTES = 50_000, 500_000_000  # of a history, and of all its versions together
TRAILER = "Imported-from"


class LettaImport(NamedTuple):
    """The result of importing a Letta repository."""

    commits: int
    paths: list[str]  # that it made, changed or deleted
    redacted: list[str]  # that had a secret in some version
    skipped: dict[str, str]  # why each is left out


class _Commit(NamedTuple):
    id: str
    at: int
    author: str
    message: str
    blobs: dict[str, str | None]  # by path; None for a deletion


def import_repository(here: Workspace, source: str, into: str = "", progress: Progress = no_progress) -> LettaImport:
    """Replay a Letta repository's new commits, redacted, onto the memory files: at the root, or in folder `into`."""
    if here.origin != "user":
        raise Invalid("Only the user imports memory files. Run this in a terminal of your own.")
    place, skipped = _locate(here.home, source), dict[str, str]()
    into = into.strip().replace("\\", "/").strip("/")
    prefix = file_paths.validate(f"{into}/x.md").removesuffix("x.md") if into else ""
    history = _history(place, skipped)
    targets = _targets(history, prefix, skipped)
    versions = _versions(place, history, targets, skipped, progress)
    with repository.lock(here.home):
        repository.ensure(here.home)
        log = repository.run(here.home, "log", "--format=%B", str(repository.commit_pending(here.home)))
        done = set(re.findall(rf"(?m)^{TRAILER}: (\w+) {re.escape(prefix or '/')}$", log))
        before, after, commits = dict[str, MemoryFile | None](), dict[str, MemoryFile | None](), list[NewCommit]()
        for id, at, author, message, blobs in history:
            changed = {
                targets[path]: versions[path, blob] if blob else None
                for path, blob in blobs.items()
                if path in targets and (not blob or (path, blob) in versions)
            }
            if id in done:  # and so is all before it
                before, after, commits = before | after | changed, {}, []
            elif changed:
                after |= changed
                reason = intake.redact_and_truncate(message, intake.MAX_REASON) or "Edit"
                message = f"{reason}\n\n{TRAILER}: {id} {prefix or '/'}"
                stored = {path: new.raw if new else None for path, new in changed.items()}
                author = intake.redact_and_truncate(author, intake.MAX_NAME)
                commits.append(NewCommit(stored, message, author, max(at, 0)))
        if not (before or after):
            raise Invalid(f"{place} has no committed Markdown file that can be a memory file.")
        if commits:
            _require_no_overwrite(here, before, after)
            written = {path: new.raw if new else None for path, new in after.items()}
            repository.write_and_commit(here.home, written, commits, exact=True)
    changed_now = sorted(path for path, new in after.items() if new or before.get(path))
    redacted = sorted({each.path for each in versions.values() if each.has_secrets and each.path in after})
    return LettaImport(len(commits), changed_now, redacted, {label(path): why for path, why in skipped.items()})


def _locate(home: str, source: str) -> str:
    """Return the path of a Letta memory repository, given it or the agent's folder that holds it."""
    source = os.path.realpath(os.path.expanduser(source))
    for place in (source, os.path.join(source, "memory")):
        if place == os.path.realpath(file_paths.folder(home)):
            raise Invalid("That is Eunoe's own folder of files. Name Letta's, as in ~/.letta/agents/ID/memory.")
        if os.path.exists(os.path.join(place, ".git")) or os.path.isfile(os.path.join(place, "HEAD")):
            return place
    raise NotFound(f"{source} is not a git repository. Letta Code keeps one in ~/.letta/agents/ID/memory.")


def _history(place: str, skipped: dict[str, str]) -> list[_Commit]:
    """Return a git repository's commits, oldest first, each with the files that it changed. A merge is one commit."""
    try:
        ids = repository.run_in(place, "rev-list", "--first-parent", "--reverse", "HEAD", "--")
    except Unavailable as error:
        raise Invalid(f"{place} has no history that can be read ({error}).") from error
    if ids.count(b"\n") > _MAX_COMMITS:
        raise Invalid(f"{place} has over {_MAX_COMMITS:,} commits. Import a shallow clone of it (`git clone --depth`).")
    options = "--stdin", "--root", "-r", "-z", "--no-renames", "--diff-merges=first-parent", "--encoding=UTF-8"
    output = repository.run_in(place, "diff-tree", *options, "--format=%H%n%at%n%an%n%B", stdin=ids)
    fields, commits = iter(output.decode(errors="replace").split("\0")), list[_Commit]()
    for field in fields:
        if commits and field.lstrip("\n").startswith(":"):
            _, mode, _, blob, _ = field.split()
            path = next(fields)
            commits[-1].blobs[path] = blob if mode.startswith("100") else None
            if not mode.startswith(("100", "000")):
                skipped[path] = "links are not followed"
        elif field.strip():
            id, at, author, message = f"{field.strip()}\n\n\n".split("\n", 3)
            commits.append(_Commit(id, int(at or 0), author, message.strip(), {}))
    return commits


def _targets(history: list[_Commit], prefix: str, skipped: dict[str, str]) -> dict[str, str]:
    """Map each file of a Letta history to its path here. One with an invalid path is added to `skipped`."""
    found = {}
    for path in {path for commit in history for path in commit.blobs if not path.startswith(".")}:
        target = prefix + path if prefix or file_paths.area(path) == ROOT else f"letta/{path}"
        if why := file_paths.invalid_reason(target):
            skipped[path] = why
        else:
            found[path] = target
    return found


def _versions(
    place: str, history: list[_Commit], targets: dict[str, str], skipped: dict[str, str], progress: Progress
) -> dict[tuple[str, str], MemoryFile]:
    """Read and redact every version of the files to import, and return them by path and blob id."""
    wanted = {(path, blob) for commit in history for path, blob in commit.blobs.items() if blob and path in targets}
    asked = "".join(f"{blob}\n" for _, blob in wanted)
    rows = repository.run_in(place, "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=asked).decode()
    sizes = {id: int(size) if size.isdecimal() else 0 for id, size in map(str.split, rows.splitlines())}
    small = [id for id, size in sizes.items() if size <= limits.MAX_BYTES]
    if sum(sizes[id] for id in small) > _MAX_BYTES:
        raise Invalid(f"{place} holds over {display.size(_MAX_BYTES)} of text. Import a shallow clone of it.")
    texts, found = repository.read_blobs(place, small), {}
    for done, (path, blob) in enumerate(sorted(wanted)):
        progress("Redacting", done, len(wanted))
        try:
            each = document.parse(targets[path], texts[blob] if blob in texts else bytes(limits.MAX_BYTES + 1))
            found[path, blob] = each._replace(raw=each.stored, text="")  # a long history need not be held twice
        except UnreadableFile as error:
            skipped[path] = f"in some version, {error.why}"
    return found


def _require_no_overwrite(
    here: Workspace, before: dict[str, MemoryFile | None], after: dict[str, MemoryFile | None]
) -> None:
    """Raise if the import would overwrite a file of ours, or one edited here since the last import."""
    changeset = Changeset(VisibleFiles(here, everywhere=True))
    for path in after:
        now, was = changeset.get(path), before.get(path)
        if now and (now.path != path or not was or now.raw != was.raw):
            raise Invalid(
                f"{label(now.path)} is here already, and the import would replace it. Move it, or import into a folder "
                "with --into, as in `--into agents/letta`."
            )
    for path, new in sorted(after.items(), key=lambda each: each[1] is not None):
        if new:
            changeset.put(path, new.raw, None)
        else:
            changeset.remove(path)
