"""The sync of memory files, as versions of their own: their git history would expose every project's folder.

A version that has arrived is `waiting` until it is on disk. Whatever else differs on disk is a change made here.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection

import msgspec

from eunoe.errors import Invalid
from eunoe.files import document, file_paths, repository, visibility
from eunoe.files.document import UnreadableFile
from eunoe.memories import projects
from eunoe.memories.projects import Project
from eunoe.store import announcements, changes
from eunoe.store.database import Database, new_uid
from eunoe.sync.engine.channel import Channel
from eunoe.sync.protocol import file_merge, records
from eunoe.sync.protocol.records import FORMAT, File
from eunoe.system import clock

_Identity = tuple[int, str]  # a project's id or 0, and the path within its folder
decode = msgspec.json.Decoder(File).decode  # a version, from its value in the change log


def version(db: Database, uid: str) -> File | None:
    """Return the logged version of a file with this uid."""
    value = db.value("SELECT value FROM changes WHERE subject = ? AND kind = 'file'", uid)
    return decode(value) if value else None


def versions_of(db: Database, wanted: Collection[str]) -> list[File]:
    """Return the logged versions of the memory files at these paths, except those not yet written to disk."""
    identities = {_identity(project, path) for path in wanted for project in (visibility.project_of(db, path), None)}
    files = map(decode, db.column("SELECT value FROM changes WHERE kind = 'file' AND NOT waiting"))
    return [file for file in files if _identity(_project_of(db, file), file.path) in identities]


def committed_lines(db: Database, wanted: Collection[str]) -> set[str]:
    """Return the set of all lines in the committed text of these memory files."""
    tree = repository.list_tree(db.home, str(repository.head(db.home)))
    ids = {path: tree[path] for path in wanted if path in tree}
    contents = repository.read_blobs(file_paths.folder(db.home), ids.values())
    return {line for path, id in ids.items() for line in document.parse(path, contents[id]).text.split("\n")}


def has_fewer_lines(shorter: str, text: str) -> bool:
    """Return whether `shorter` is `text` with some lines taken out."""
    remaining = iter(text.split("\n"))
    return len(shorter) < len(text) and all(line in remaining for line in shorter.split("\n") if line)


def _project_of(db: Database, file: File) -> Project | None:
    return projects.by_uid(db, file.project_uid) or (None if file.project_uid else visibility.project_of(db, file.path))


def stream(channel: Channel, file: File) -> str | None:
    """Return the remote's stream for a file's version, or None if its project is left out of sync."""
    if project := _project_of(channel.db, file):
        return channel.stream(project.uid)
    area = file_paths.area(file.path)
    name = projects.as_name(area.name) if area.kind == file_paths.PROJECTS else ""
    stays = any(name == each.name or f"name:{name}" in each.aliases for each in channel.left_out)
    return None if stays else channel.stream(file.project_uid)


def receive(channel: Channel, file: File) -> bool:
    """Validate and log a received file version; for a known one with fewer lines, a purge. Return if it was new."""
    try:
        text = document.parse(file.path, (file.text or "").encode()).text
    except UnreadableFile as error:
        raise Invalid(f"It cannot be a memory file: {error.why}.") from None
    area = file_paths.area(file.path)
    if file.project_uid and not (area.kind == file_paths.PROJECTS and area.name):
        raise Invalid("It is a project's file, and not in a project's folder.")
    if ours := version(channel.db, file.uid):
        channel.mark_seen("subject = ? AND kind = 'file'", file.uid)
        if file.text is None or not has_fewer_lines(file.text, ours.text or ""):
            return False
        value = json.dumps(text)
        changes.append(channel.db, changes.OWN, "purge", file.uid, value=value, held=channel.bit, waiting=True)
        return True
    file.text = None if file.text is None else text
    _log(channel.db, file, channel.bit)
    return True


def reconcile(db: Database) -> None:
    """Log new versions of the memory files changed here, then merge, write and commit the received versions."""
    home, has_arrived = db.home, db.value("SELECT 1 FROM changes WHERE waiting AND kind = 'file'")
    seen = db.value("SELECT value FROM meta WHERE name = 'files'")
    if repository.commit_pending(home) == seen and not has_arrived:
        return
    with repository.lock(home):
        head = repository.commit_pending(home) or repository.ensure(home)
        # In a repository that was removed or replaced, a file that is missing has not been deleted.
        is_same = bool(seen) and repository.run(home, "merge-base", seen, head, allow=[1, 128]).strip() == seen
        present, (applied, known) = _committed_files(db, head), _versions_by_file(db)
        written, made = dict[str, bytes | None](), list[File]()
        for identity in sorted(present.keys() | known.keys()):
            path, raw = present.get(identity) or (_path(db, identity, known[identity][-1]), None)
            try:
                text = None if raw is None else document.parse(path, raw).text
            except UnreadableFile:
                continue
            expected, parents = file_merge.resolve(applied[identity])
            wanted, heads = file_merge.resolve(known[identity])
            if text not in (expected, wanted) and (text is not None or is_same):
                made.append(_new_version(db, identity, path, text, parents))
                wanted, heads = file_merge.resolve([*known[identity], made[-1]])
            if wanted != text and (raw is not None or _is_free(home, path, written)):
                written[path] = None if wanted is None else wanted.encode()
                if len(heads) > 1 and text is not None:
                    label = file_paths.label(path)
                    announcements.post(home, f"Two machines changed {label}. It now has the lines of both.")
            elif wanted != text:
                known[identity] = []  # it goes on waiting
        with db.write():
            for file in made:
                _log(db, file)
        if written:
            commit = repository.NewCommit(written, "Take in changes from sync", "sync")
            head = repository.write_and_commit(home, written, [commit])
        with db.write():
            done = [(file.uid,) for versions in known.values() for file in versions]
            db.run_many("UPDATE changes SET waiting = 0 WHERE subject = ? AND kind = 'file' AND waiting", done)
            db.run("INSERT OR REPLACE INTO meta VALUES ('files', ?)", head)


def rewrite_purged(db: Database, version_uids: Collection[str]) -> list[str]:
    """Write and commit anew the files of these purged versions, and return the paths that those files have had."""
    home, written, named = db.home, dict[str, bytes | None](), set[str]()
    with repository.lock(home):
        head = repository.commit_pending(home) or repository.ensure(home)
        present, known = _committed_files(db, head), _versions_by_file(db)[0]
        for file in filter(None, (version(db, uid) for uid in version_uids)):
            identity = _identity(_project_of(db, file), file.path)
            named |= {file.path, _path(db, identity, file)}
            if identity in present and (wanted := file_merge.resolve(known[identity])[0]) is not None:
                path, raw = present[identity]
                if wanted != document.parse(path, raw).text:
                    written[path] = wanted.encode()
        if written:
            commit = repository.NewCommit(written, "Take in a purge from sync", "sync")
            head = repository.write_and_commit(home, written, [commit])
            with db.write():
                db.run("INSERT OR REPLACE INTO meta VALUES ('files', ?)", head)
    return sorted(named)


def _versions_by_file(db: Database) -> tuple[dict[_Identity, list[File]], dict[_Identity, list[File]]]:
    """Return two maps by file: its versions that have reached the disk, and all. Skip unknown projects' files."""
    applied, known = defaultdict[_Identity, list[File]](list), defaultdict[_Identity, list[File]](list)
    for value, is_waiting in db.run("SELECT value, waiting FROM changes WHERE kind = 'file' ORDER BY id"):
        file = decode(value)
        if (project := _project_of(db, file)) or not file.project_uid:
            identity = _identity(project, file.path)
            known[identity].append(file)
            if not is_waiting:
                applied[identity].append(file)
    return applied, known


def _committed_files(db: Database, head: str) -> dict[_Identity, tuple[str, bytes]]:
    """Return each committed memory file's path and bytes. A project's current folder wins over a former one."""
    tree, found = repository.list_tree(db.home, head), dict[_Identity, tuple[str, bytes]]()
    contents = repository.read_blobs(file_paths.folder(db.home), tree.values())
    for path, id in tree.items():
        project = visibility.project_of(db, path)
        identity = _identity(project, path)
        if identity not in found or (project and file_paths.area(path).name == project.name):
            found[identity] = path, contents[id]
    return found


def _identity(project: Project | None, path: str) -> _Identity:
    return (project.id, file_paths.fold(path).split("/", 2)[2]) if project else (0, file_paths.fold(path))


def _path(db: Database, identity: _Identity, file: File) -> str:
    project = projects.get(db, identity[0])
    return f"{file_paths.PROJECTS}/{project.name}/{file.path.split('/', 2)[2]}" if project else file.path


def _is_free(home: str, path: str, written: dict[str, bytes | None]) -> bool:
    """Return whether a new file can be written at a path, with no uncommitted file, link or folder in its way."""
    parts = path.split("/")
    above = ["/".join(parts[:n]) for n in range(1, len(parts))]
    places = [file_paths.on_disk(home, each) for each in above]
    is_blocked = any(os.path.islink(place) or os.path.isfile(place) for place in places) or written.keys() & set(above)
    return not (file_paths.invalid_reason(path) or is_blocked or os.path.lexists(file_paths.on_disk(home, path)))


def _new_version(db: Database, identity: _Identity, path: str, text: str | None, parents: list[str]) -> File:
    uid = project.uid if (project := projects.get(db, identity[0])) else None
    now = clock.now()
    return File(format=FORMAT, uid=new_uid(), parents=tuple(parents), at=now, project_uid=uid, path=path, text=text)


def _log(db: Database, file: File, seen_by: int = 0) -> None:
    value = records.encode(file).decode()
    changes.append(db, changes.OWN, "file", file.uid, value=value, held=seen_by, waiting=bool(seen_by))
