"""Which checkout last wrote each memory file of a project, so that the file can follow it when the project splits."""

import itertools
import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from eunoe.errors import Busy
from eunoe.memories import projects
from eunoe.memories.projects import Project
from eunoe.memories.workspace_protocol import WorkspaceLike
from eunoe.store.database import Database, digest
from eunoe.system import disk


def record(here: WorkspaceLike, paths: Iterable[str]) -> None:
    """Record that this workspace's checkout wrote these memory files, for those under `projects/`, unless busy."""
    rows = [(digest(path), here.place.main) for path in paths if path.startswith("projects/")]
    if rows:
        with suppress(Busy), here.db.busy_timeout(2), here.db.write():  # the files are written whatever happens here
            here.db.run_many("INSERT OR REPLACE INTO file_origins SELECT ?, path FROM folders WHERE path = ?", rows)


def move(db: Database, project: Project, folders: Collection[str], target: Project) -> None:
    """Move a project's memory files that these checkouts last wrote to `target`'s folder, with no git commit."""
    written = {key: folder for key, folder in db.run("SELECT * FROM file_origins") if folder in folders}
    for name in [project.name, *projects.alias_values(db, project.id, "name")] if written else ():
        top = os.path.join(db.home, "files", "projects", name)
        on_disk = [os.path.join(parent, file) for parent, _, files in os.walk(top) for file in files]
        for path in on_disk:
            inside = os.path.relpath(path, top).replace(os.sep, "/")
            if folder := written.get(digest(f"projects/{name}/{inside}")):
                moved = _free_path(db.home, f"projects/{target.name}/{inside}")
                destination = os.path.join(db.home, "files", moved)
                disk.make_folder(os.path.dirname(destination))
                os.rename(path, destination)
                db.run("INSERT OR REPLACE INTO file_origins VALUES (?, ?)", digest(moved), folder)
                db.run("DELETE FROM file_origins WHERE file = ?", digest(f"projects/{name}/{inside}"))


def _free_path(home: str, wanted: str) -> str:
    stem, suffix = os.path.splitext(wanted)
    paths = itertools.chain([wanted], (f"{stem}-{number}{suffix}" for number in itertools.count(2)))
    return next(path for path in paths if not os.path.lexists(os.path.join(home, "files", path)))
