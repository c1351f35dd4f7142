"""Memory files as records of a JSON export: their present text, redacted, without their history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from eunoe.errors import Invalid
from eunoe.files import document, file_paths, repository
from eunoe.files.edit_rules import Changeset
from eunoe.files.visibility import VisibleFiles, project_of
from eunoe.memories.workspace import Workspace


class ExportedFile(msgspec.Struct, kw_only=True):
    """An exported memory file."""

    path: str
    project_uid: str | None = None  # of the project whose folder it is in, which may have another name elsewhere
    text: str


class ImportedFiles(NamedTuple):
    """The files that an import made, and those that it left out."""

    paths: list[str]
    left_out: dict[str, str]  # the reason, by path


def export_files(here: Workspace) -> list[ExportedFile]:
    """Return every memory file that this workspace may see, as records for an export."""
    found = []
    for each in VisibleFiles(here, everywhere=True).documents():
        project = project_of(here.db, each.path)
        found.append(ExportedFile(path=each.path, project_uid=project and project.uid, text=each.text))
    return found


def import_files(
    here: Workspace, files: Sequence[ExportedFile], names: Mapping[str, str], *, apply: bool
) -> ImportedFiles:
    """Create exported memory files that were never here, if `apply` is set. `names` maps project uids to names."""
    if here.origin != "user":
        return ImportedFiles([], {each.path: "Only the user imports memory files." for each in files})
    with repository.lock(here.home):
        if apply:
            repository.ensure(here.home)
            repository.commit_pending(here.home)
        changeset, committed, left_out = Changeset(VisibleFiles(here, everywhere=True)), _ever_committed(here.home), {}
        for each in files:
            try:
                _add_one(changeset, _path_here(here, each, names), each.text, committed)
            except Invalid as error:
                left_out[each.path] = str(error)
        written = {path: new.raw for path, new in changeset.changes.items() if new}
        if apply and written:
            commit = repository.NewCommit(written, "Import from an export", "import")
            repository.write_and_commit(here.home, written, [commit], exact=True)
    return ImportedFiles(sorted(written), left_out)


def _add_one(changeset: Changeset, path: str, text: str, committed: set[str]) -> None:
    new = document.parse(path, text.encode(errors="replace"))
    if present := changeset.get(path):
        if present.text != new.text:
            raise Invalid("A memory file has another text here, which stays.")
    elif file_paths.fold(path) in committed:
        raise Invalid("You have deleted or moved the memory file.")
    else:
        changeset.put(path, new.stored, None)


def _path_here(here: Workspace, file: ExportedFile, names: Mapping[str, str]) -> str:
    """Return an imported file's path in this home, where its project's folder may have another name."""
    path, name = file_paths.validate(file.path), names.get(file.project_uid or "")
    if not name or file_paths.area(path).kind != file_paths.PROJECTS:
        return path
    owner = project_of(here.db, path)
    if owner and owner.name == name:
        return path
    return file_paths.validate("/".join([file_paths.PROJECTS, name, *path.split("/")[2:]]))


def _ever_committed(home: str) -> set[str]:
    head = repository.head(home)
    listed = repository.run(home, "log", "--format=", "--name-only", "--no-renames", "-z", head) if head else ""
    return set(map(file_paths.fold, listed.split("\0")))
