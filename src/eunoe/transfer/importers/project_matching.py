"""Matching a source's projects with this store's. A project is created only when something goes into it."""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass

from eunoe.errors import Invalid
from eunoe.memories import export_format, places, projects, scratch
from eunoe.memories.places import Place
from eunoe.memories.projects import Project
from eunoe.memories.workspace import Workspace
from eunoe.store.database import Database, digest
from eunoe.transfer.importers.normalize import CURRENT_PROJECT, PreparedImport


@dataclass(eq=False)
class Destination:
    """Where one of the source's projects goes: a project that exists, or one to create."""

    db: Database
    wanted: export_format.Project
    project: Project | None
    place: Place | None

    @property
    def name(self) -> str:
        if self.project:
            return self.project.name
        return projects.default_names(self.place)[0] if self.place else self.wanted.name

    @property
    def is_joined(self) -> bool:
        """Whether a folder on this machine is known to belong to this project."""
        return bool(self.place or (self.project and projects.has_folder(self.db, self.project.id)))


class Destinations:
    """Maps the uid of each of a source's projects to its destination in this store."""

    def __init__(self, here: Workspace, prepared: PreparedImport, into: str | None, erased: set[str]) -> None:
        self._db, self._here, self._is_own, self._erased = here.db, here, prepared.is_own, erased
        self._ensured = set[Destination]()
        wanted = prepared.records.projects
        current = export_format.Project(uid=CURRENT_PROJECT, name=projects.clean_name(into) if into else here.name)
        if into or here.project_name:
            default = Destination(here.db, current, projects.by_name(here.db, current.name), None)
        else:
            default = Destination(here.db, current, here.project, here.place)
        if into:
            self._refuse_several(prepared)
            self._by_uid = {each.uid: default for each in wanted}
        elif prepared.is_own:
            self._by_uid = {each.uid: self._match_own(each) for each in wanted}
        else:
            self._by_uid = self._match_foreign(wanted)
        self._by_uid[CURRENT_PROJECT] = default

    def __getitem__(self, uid: str) -> Destination:
        return self._by_uid[uid]

    def find(self, uid: str | None) -> Project | None:
        """Return the existing project that a source's project goes into, if there is one."""
        return self._by_uid[uid].project if uid in self._by_uid else None

    def folder(self, uid: str | None) -> str | None:
        """Return the local checkout or folder that another tool's project was matched with. None for Eunoe's export."""
        place = self._by_uid[uid].place if uid in self._by_uid else None
        return place.main if place and not self._is_own else None

    def ensure_project(self, uid: str) -> Project:
        """Return the project that a source's project goes into, creating it and storing its aliases and folders."""
        db, destination = self._db, self._by_uid[uid]
        if destination.project and destination in self._ensured:
            return destination.project
        wanted, place = destination.wanted, destination.place
        is_own = self._is_own and wanted.uid != CURRENT_PROJECT
        if place and not is_own:
            project = projects.record(db, place, destination.project)
        else:
            with db.write():
                project = destination.project or self._create(wanted, is_own)
                former = [f"uid:{wanted.uid}"] if is_own and wanted.uid != project.uid else []
                names = [each for each in wanted.aliases if each.startswith("name:") and self._is_free_name(each)]
                others = [each for each in wanted.aliases if not each.startswith("name:")]
                projects.add_aliases(db, project, former + names + others)
        for folder in wanted.folders if is_own else ():
            found = _place(folder.path)
            is_free = found and self._here.project_at(found) in (None, project)
            if found and is_free and (folder.chosen or _remotes_agree(wanted, found)):
                with db.write():
                    projects.record_folder(db, folder.path, project, found.stamp, folder.chosen)
        destination.project = project
        self._ensured.add(destination)
        return project

    def _create(self, wanted: export_format.Project, is_own: bool) -> Project:
        db = self._db
        if wanted.uid == CURRENT_PROJECT:
            return projects.create(db, wanted.name)
        # Two devices that import one source must agree on a project that only its name identifies.
        uid = wanted.uid if is_own else digest("project", wanted.name, *wanted.aliases)
        if project := projects.by_uid(db, uid):  # another import is running
            return project
        name = projects.free_name(db, wanted.name, wanted.name[:190])
        return projects.create(db, name, None if uid in self._erased else uid)

    def _is_free_name(self, alias: str) -> bool:
        with suppress(Invalid):
            return not projects.by_name(self._db, alias.removeprefix("name:"))
        return False

    def _refuse_several(self, prepared: PreparedImport) -> None:
        used = {memory.versions[-1].project_uid for memory in prepared.records.memories}
        if len(names := sorted({each.name for each in prepared.records.projects if each.uid in used})) > 1:
            shown = [*names[:5], "…"] if len(names) > 5 else names
            raise Invalid(
                f"The source holds {len(names)} projects ({', '.join(shown)}), and "
                "--project would mix them. Import without it; `eunoe projects consolidate` joins projects later."
            )

    def _match_own(self, wanted: export_format.Project) -> Destination:
        aliases = [f"uid:{wanted.uid}", *wanted.aliases]
        project = projects.by_uid(self._db, wanted.uid) or projects.by_aliases(self._db, aliases)
        there = (_place(each.path) for each in wanted.folders if not each.chosen)
        place = next((each for each in there if each and _remotes_agree(wanted, each)), None)
        project = project or (self._here.project_at(place) if place else None) or self._project_with_name(wanted)
        return Destination(self._db, wanted, project, None)

    def _match_foreign(self, wanted: list[export_format.Project]) -> dict[str, Destination]:
        """Return a destination for each of another tool's projects, by its folder, remote or name."""
        first_places = {each.uid: _place(each.folders[0].path) for each in wanted if each.folders}
        located = {uid: place for uid, place in first_places.items() if place and self._may_be_project(place)}
        names_at, places_of = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for each in (each for each in wanted if each.uid in located):
            names_at[located[each.uid].main].add(each.name)
            places_of[each.name].add(located[each.uid].main)
        found, known = dict[str, Destination](), dict[tuple[str, ...], Destination]()
        for each in wanted:
            place = located.get(each.uid)
            if place and not _has_name(place, each.name):
                # A session can run in one repository and save into another, so name and folder must pair one to one.
                is_sole = place.checkout and len(names_at[place.main]) == len(places_of[each.name]) == 1
                place = place if is_sole else None
            if place and _remotes_agree(each, place):
                destination = Destination(self._db, each, self._here.project_at(place), place)
                found[each.uid] = known.setdefault((place.main,), destination)
            elif each.aliases:
                found[each.uid] = known.setdefault(each.aliases, self._match_by_name(each))
        # The rest go where most others of the same name went.
        usual = defaultdict[str, Counter[Destination]](Counter)
        for each in (each for each in wanted if each.uid in found):
            usual[each.name][found[each.uid]] += 1
        for each in (each for each in wanted if each.uid not in found):
            usual[each.name] = usual[each.name] or Counter([self._match_by_name(each)])
            found[each.uid] = usual[each.name].most_common(1)[0][0]
        return found

    def _match_by_name(self, wanted: export_format.Project) -> Destination:
        if project := projects.by_aliases(self._db, list(wanted.aliases)):
            return Destination(self._db, wanted, project, None)
        place = self._here.place
        shares_remote = not set(wanted.aliases).isdisjoint(projects.aliases_of(place))
        shares_name = place.checkout and _has_name(place, wanted.name) and _remotes_agree(wanted, place)
        if (shares_remote or shares_name) and self._may_be_project(place):
            return Destination(self._db, wanted, self._here.project_at(place), place)
        return Destination(self._db, wanted, self._project_with_name(wanted), None)

    def _project_with_name(self, wanted: export_format.Project) -> Project | None:
        project = projects.by_name(self._db, wanted.name)
        known = projects.stored_aliases(self._db, project.id) if project else []
        return None if projects.aliases_differ(known, list(wanted.aliases)) else project

    def _may_be_project(self, place: Place) -> bool:
        """Return whether a folder may become a project: it is no scratch folder, or the user assigned it to one."""
        return not scratch.is_scratch(place.folder) or projects.is_chosen(self._db, place)


def _remotes_agree(wanted: export_format.Project, place: Place) -> bool:
    return not wanted.aliases or not projects.aliases_differ(list(wanted.aliases), projects.aliases_of(place))


def _place(path: str) -> Place | None:
    with suppress(Invalid):
        return places.locate(path) if os.path.isabs(path) and os.path.isdir(path) else None
    return None


def _has_name(place: Place, name: str) -> bool:
    folders = (projects.as_name(os.path.basename(path)) for path in (place.main, place.root, place.folder))
    return name in (*projects.default_names(place), *folders)
