"""Which memory files a workspace can see: the root's, its project's and its agent's. Hooks load this."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from eunoe.errors import Invalid, NotFound
from eunoe.files import document, file_paths
from eunoe.files.document import MemoryFile, UnreadableFile
from eunoe.files.file_paths import AGENTS, PROJECTS, ROOT, Area
from eunoe.files.limits import BUDGET
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database

_MAX_READ = 500_000  # bytes of `system/` that a hook has the time to redact
ASSISTANT = "assistant"  # whose files no variable opens to a coding session


def project_of(db: Database, path: str) -> projects.Project | None:
    """Return the project in whose folder a memory file lies, if any."""
    area = file_paths.area(path)
    with suppress(Invalid):  # no project can have that name
        return projects.by_name(db, area.name) if area.kind == PROJECTS else None
    return None


class VisibleFiles:
    """The memory files that one workspace can see. Keep it briefly: it lists the folder once.

    `agent` is by default the one that EUNOE_AGENT names. `everywhere` adds the other projects' files and, for a person,
    the other agents'.
    """

    def __init__(
        self, here: Workspace, agent: str | None = None, budget: int = BUDGET, *, everywhere: bool = False
    ) -> None:
        self.here, self.home, self.budget, self._everywhere = here, here.home, budget, everywhere
        named = projects.as_name(os.environ.get("EUNOE_AGENT", "") if agent is None else agent)
        self.agent = "" if agent is None and named == ASSISTANT else named

    @cached_property
    def projects(self) -> list[str]:
        """The names of the visible folders under `projects/`: this project's, its former ones and related ones."""
        here, db = self.here, self.here.db
        if here.project or here.project_name:
            names = [here.name]
        else:  # the name that it will get: its folder's may be another project's
            names = [projects.free_name(db, *projects.default_names(here.place))]
        for project in filter(None, (projects.get(db, id) for id in here.visible_projects())):
            names += [project.name, *projects.alias_values(db, project.id, "name")]
        return list(dict.fromkeys(names))

    @property
    def folders(self) -> list[str]:
        """The folders in which a new file of the project, or of the agent, belongs."""
        project_folder = f"{PROJECTS}/{self.projects[0]}/"
        return [project_folder, f"{AGENTS}/{self.agent}/"] if self.agent else [project_folder]

    def covers(self, area: Area) -> bool:
        """Return whether this workspace may see the memory files of the root, or of a project's or agent's folder."""
        if area == ROOT or (self._everywhere and (area.kind == PROJECTS or self.here.origin == "user")):
            return True
        name = projects.as_name(area.name)
        return bool(name) and name in (self.projects if area.kind == PROJECTS else [self.agent])

    @cached_property
    def paths(self) -> list[str]:
        """The visible files' paths: the root's, then the project's, then the agent's."""
        order = ["", PROJECTS, AGENTS]
        return sorted(file_paths.walk(self.home, self.covers), key=lambda path: order.index(file_paths.area(path).kind))

    def validate(self, typed: str) -> str:
        """Validate a typed path and require its area to be visible. The error does not reveal whether a file exists."""
        path = file_paths.validate(typed)
        if not self.covers(file_paths.area(path)):
            folders = " or ".join(self.folders)
            raise Invalid(f"{file_paths.label(path)} is out of reach here. Files go in the root, or in {folders}.")
        return path

    def find(self, typed: str) -> str | None:
        """Return the path of the existing file that was typed, in whatever letter case."""
        if (path := self.validate(typed)) in self.paths:
            return path
        return next((each for each in self.paths if file_paths.fold(each) == file_paths.fold(path)), None)

    def read(self, typed: str) -> MemoryFile:
        if not (path := self.find(typed)):
            raise self.missing(typed)
        return document.load(self.home, path)

    def missing(self, typed: str) -> NotFound:
        """Return the error for a file that does not exist, suggesting others of the same name."""
        path = file_paths.validate(typed)
        name = file_paths.fold(path).rpartition("/")[2]
        alike = [file_paths.label(each) for each in self.paths if file_paths.fold(each).rpartition("/")[2] == name]
        step = f"Did you mean {' or '.join(alike[:3])}?" if alike else "List the files to see their paths."
        return NotFound(f"There is no memory file {file_paths.label(path)}. {step}")

    def documents(self) -> Iterator[MemoryFile]:
        """Yield every visible file that can be read."""
        for path in self.paths:
            with suppress(UnreadableFile):
                yield document.load(self.home, path)

    def pinned(self, budget: int | None = None) -> tuple[list[MemoryFile], dict[str, str]]:
        """Return the files of `system/` that fit the budget whole, and why each of the others is left out."""
        room, read, shown, left_out = self.budget if budget is None else budget, 0, [], {}
        for path in (path for path in self.paths if file_paths.is_pinned(path) or file_paths.is_pinned(f"{path}/")):
            try:
                found = document.load(self.home, path) if read < _MAX_READ else None
                read += len(found.raw) if found else 0
                if found and (cost := found.cost) <= room:
                    room -= cost
                    shown.append(found)
                else:
                    left_out[path] = "over the budget"
            except UnreadableFile as error:
                left_out[path] = error.why
        return shown, left_out
