"""Erasing a project's memory files along with the project. It is here because sync carries their versions too."""

from eunoe.api.erasure import forget
from eunoe.api.erasure.erase import ErasureResult
from eunoe.api.erasure.forget import ForgetPlan
from eunoe.api.erasure.occurrences import Occurrences
from eunoe.errors import EunoeError
from eunoe.files import editing, file_paths, visibility
from eunoe.memories import projects
from eunoe.memories.workspace import Workspace
from eunoe.system.progress import Progress

FolderErrors = dict[str, EunoeError | None]  # for each folder, why it could not be erased


def file_folders(here: Workspace, plan: ForgetPlan) -> list[str]:
    """Return the folders of memory files of the projects that a `forget` plan removes, under past names too."""
    found = set()
    for path in file_paths.walk(here.home, lambda area: area.kind == file_paths.PROJECTS) if plan.projects else ():
        if (project := visibility.project_of(here.db, path)) and project.uid in plan.projects:
            found.add("/".join([*path.split("/")[:2], ""]))
    return sorted(found)


def erase_with_files(
    here: Workspace, plan: ForgetPlan, found: Occurrences, progress: Progress
) -> tuple[ErasureResult, FolderErrors]:
    """Erase what a `forget` plan names, then its projects' memory files. Return the result and folders' errors."""
    folders = file_folders(here, plan)  # while the projects still have their names
    erased = forget.erase_plan(here, plan, found, progress)
    if any(projects.by_uid(here.db, uid) for uid in plan.projects):  # it was used since the preview, and stays
        return erased, {}
    return erased, {folder: _erase_folder(here, folder) for folder in folders}


def _erase_folder(here: Workspace, folder: str) -> EunoeError | None:
    from eunoe.sync.engine import file_purge  # slow to load

    try:
        editing.remove(here, folder, "Delete the project")
        file_purge.purge(here, folder)
    except EunoeError as error:
        return error
    return None
