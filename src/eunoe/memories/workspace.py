"""The workspace, first argument of every operation: an open store, a folder on disk, and who is acting."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Self

from eunoe.errors import Busy, Unavailable
from eunoe.memories import checkouts, confidential, places, projects, scratch
from eunoe.memories.kinds import Origin
from eunoe.memories.projects import Project
from eunoe.memories.scratch import NoProject
from eunoe.settings import Settings, load
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.text import display


class Workspace:
    """An open store as seen from one folder by one actor. Keep it briefly: its branch and settings do not update."""

    def __init__(
        self,
        db: Database,
        folder: str = ".",
        *,
        project: str | None = None,
        origin: Origin = "user",
        host: str = "",
        session: str | None = None,
        may_be_project: bool = True,
        settings: Settings | None = None,
    ) -> None:
        """Open a workspace in `folder`. With `may_be_project=False`, nothing is saved to the folder's project."""
        self.db, self.home = db, db.home
        self.settings = settings or load(db.home)
        self.place = places.locate(folder)
        self.project_name = project or os.environ.get("EUNOE_PROJECT") or None
        self.origin, self.host, self.session = origin, host, session
        confidential.set_reader(db, origin, host)
        self.deadline: float | None = None  # when a hook must stop checking anchors, on `time.monotonic`
        self._may_be_project = may_be_project
        self._found: dict[places.Place, Project | None] = {}
        self._missing: dict[places.Place, int] = {}

    @property
    def project(self) -> Project | None:
        """The named project, or else the folder's. None until something is stored here."""
        if self.project_name:
            return projects.by_name(self.db, self.project_name)
        return None if self._hides_scratch_project else self.project_at(self.place)

    @property
    def lacks_project(self) -> bool:
        """Whether there is no project to save to: the folder may not become one, and none was named."""
        if self.project_name:
            return False
        return not self._may_be_project or (self._is_scratch and not projects.is_chosen(self.db, self.place))

    @property
    def scratch_project(self) -> Project | None:
        """The project that Eunoe 0.1.0 made of a scratch folder."""
        return self.project_at(self.place) if self._is_scratch and self.lacks_project else None

    @property
    def project_on_disk(self) -> Project | None:
        """The project whose code is in this folder. EUNOE_PROJECT overrides it, but `--project` does not."""
        return self.project if os.environ.get("EUNOE_PROJECT") == self.project_name else self.project_at(self.place)

    @property
    def name(self) -> str:
        """The name of this workspace's project, or the name that it would get, or "(none)"."""
        if project := self.project:
            return project.name
        if self.lacks_project:
            return "(none)"
        return projects.clean_name(self.project_name) if self.project_name else projects.default_names(self.place)[0]

    def require_place_for_project(self) -> None:
        """Raise `NoProject` if there is no project here, and none may be made."""
        if self.lacks_project:
            raise NoProject(
                f"{display.line(self.place.folder, 200)} is not a project. Start in a project's folder, or add "
                "--project NAME. A global or personal memory needs no project."
            )

    def ensure_project(self) -> Project:
        """Return the workspace's project, creating it if need be. Raise `NoProject` if the folder may have none."""
        self.require_place_for_project()
        if self.project_name:
            return self.project or projects.create(self.db, self.project_name)
        # Unlike a reader, a writer gets the error of a split that could not be made.
        project = self._found.get(self.place) or self._find(self.place) or projects.record(self.db, self.place, None)
        self._missing.clear()
        checkouts.record_worktree(self.db, self.place)
        return project

    def visible_projects(self) -> tuple[int, ...]:
        """Return the ids of the projects whose memories are seen here: its own, and those of enclosing folders."""
        found, place = [self.project], self.place
        while not self.project_name and (outer := places.superproject(place)):
            found.append(self.project_at(outer))
            place = outer
        ids = [project.id for project in found if project]
        if not self.project_name:
            ids += projects.ancestor_ids(self.db, self.place) + projects.pre_git_ids(self.db, self.place)
        return tuple(dict.fromkeys(ids))

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _is_scratch(self) -> bool:
        return scratch.is_scratch(self.place.folder)

    @property
    def _hides_scratch_project(self) -> bool:
        """Whether to hide from an agent the project that 0.1.0 made of a scratch folder, which may mix repositories."""
        return self.origin != "user" and self._is_scratch and self.lacks_project

    def project_at(self, place: places.Place) -> Project | None:
        """Return a place's project, or None. If git remotes have changed, it is first split or merged."""
        # That a place has no project is cached only until the store changes, since another process may create it.
        if not self._found.get(place) and self._missing.get(place) != (latest := changes.latest(self.db)):
            self._missing[place] = latest
            with suppress(Busy):
                self._found[place] = self._find(place)
        return self._found.get(place)

    def _find(self, place: places.Place) -> Project | None:
        project = projects.recorded(self.db, place) or self._recognise(place)
        if project and place.checkout and self._follow_remote_changes(project):
            return projects.recorded(self.db, place) or projects.recognise(self.db, place)
        return project

    def _recognise(self, place: places.Place) -> Project | None:
        if place.checkout and not projects.seen_before(self.db, place):
            # A new clone must not join a project by an origin that the project's checkouts have given up.
            for related in projects.related(self.db, place):
                self._follow_remote_changes(related)
        if project := projects.recognise(self.db, place):
            # The record only saves time, and reading must not depend on it.
            with suppress(Busy, Unavailable), self.db.busy_timeout(0.05):
                projects.record(self.db, place, project)
        return project

    def _follow_remote_changes(self, project: Project) -> bool:
        """Split or merge a project if its checkouts have changed, and return whether they had."""
        if not checkouts.have_changed(self.db, project.id):
            return False
        from eunoe.memories import remote_changes  # seldom needed, so hooks do not load it

        remote_changes.split_or_merge(self, project)
        return True
