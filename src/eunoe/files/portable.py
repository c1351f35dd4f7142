"""Memory files as records of a JSON export: their present text, redacted, without their history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from eunoe.errors import Invalid
from eunoe.files import document, paths, repository
from eunoe.files.draft import Draft
from eunoe.files.shelf import Shelf, project_of
from eunoe.memories.workspace import Workspace


class File(msgspec.Struct, kw_only=True):
    """An exported memory file."""

    path: str
    project_uid: str | None = None  # of the project whose folder it is in, which may have another name elsewhere
    text: str


class Added(NamedTuple):
    """The files that an import made, and those that it left out."""

    paths: list[str]
    left_out: dict[str, str]  # the reason, by path


def gather(here: Workspace) -> list[File]:
    """Return every readable file that this workspace's user or agent may see."""
    found = []
    for each in Shelf(here, everywhere=True).documents():
        project = project_of(here.db, each.path)
        found.append(File(path=each.path, project_uid=project and project.uid, text=each.text))
    return found


def add(here: Workspace, files: Sequence[File], names: Mapping[str, str], *, apply: bool) -> Added:
    """Make the files that have never been here, in one commit. `names` gives each project's name here, by its uid."""
    if here.origin != "user":
        return Added([], {each.path: "Only the user imports memory files." for each in files})
    with repository.held(here.home):
        if apply:
            repository.ensure(here.home)
            repository.settle(here.home)
        changeset, committed, left_out = Draft(Shelf(here, everywhere=True)), _ever_committed(here.home), {}
        for each in files:
            try:
                _add_one(changeset, _path_here(here, each, names), each.text, committed)
            except Invalid as error:
                left_out[each.path] = str(error)
        written = {path: new.raw for path, new in changeset.changes.items() if new}
        if apply and written:
            step = repository.Step(written, "Import from an export", "import")
            repository.record(here.home, written, [step], exact=True)
    return Added(sorted(written), left_out)


def _add_one(changeset: Draft, path: str, text: str, committed: set[str]) -> None:
    new = document.parse(path, text.encode(errors="replace"))
    if present := changeset.get(path):
        if present.text != new.text:
            raise Invalid("A memory file has another text here, which stays.")
    elif paths.key(path) in committed:
        raise Invalid("You have deleted or moved the memory file.")
    else:
        changeset.put(path, new.stored, None)


def _path_here(here: Workspace, file: File, names: Mapping[str, str]) -> str:
    """Return where a file belongs. Its folder's name may be another project's in this store."""
    path, name = paths.clean(file.path), names.get(file.project_uid or "")
    if not name or paths.area(path).kind != paths.PROJECTS:
        return path
    owner = project_of(here.db, path)
    if owner and owner.name == name:
        return path
    return paths.clean("/".join([paths.PROJECTS, name, *path.split("/")[2:]]))


def _ever_committed(home: str) -> set[str]:
    head = repository.head(home)
    listed = repository.run(home, "log", "--format=", "--name-only", "--no-renames", "-z", head) if head else ""
    return set(map(paths.key, listed.split("\0")))
