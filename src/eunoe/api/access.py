"""Opening the store, and bringing it up to date before a surface uses it."""

import os
from contextlib import suppress
from typing import get_args

from eunoe.errors import Busy, Invalid
from eunoe.hosts import shell
from eunoe.memories import multi_repo, places, projects, scratch
from eunoe.memories.kinds import Origin
from eunoe.memories.workspace import Workspace
from eunoe.store import spool, tombstones
from eunoe.store.database import Database
from eunoe.system import home as disk
from eunoe.system import jobs

_LOCK_TIMEOUT = 0.1  # seconds; a read must not wait long for a store that is still busy
_REPLAY_TIME = 2  # seconds; what is left of the spool waits for the next request


def open(
    folder: str | os.PathLike[str] = ".",
    *,
    home: str | os.PathLike[str] | None = None,
    project: str | None = None,
    origin: Origin = "user",
) -> Workspace:
    """Open the store in `home` (by default EUNOE_HOME) for the project of `folder`, or for a named one."""
    if not os.path.isdir(folder := os.path.expanduser(folder)):
        raise Invalid(f"There is no folder {folder}.")
    if origin not in get_args(Origin):
        raise Invalid(f"The origin must be one of: {', '.join(get_args(Origin))}.")
    db = Database(os.path.abspath(os.path.expanduser(home)) if home else disk.locate())
    here = Workspace(db, folder, project=project, origin=origin)
    if shell.is_run_by_agent():
        db.restrict_to_coding_agent()
    catch_up(here)
    jobs.start_if_due(db.home)
    return here


def for_starter(db: Database, folder: str, project: str | None) -> Workspace:
    """Return a workspace for whoever started this command or screen: the user, or an agent from its shell."""
    if not shell.is_run_by_agent():
        return Workspace(db, folder, project=project)
    # Above several repositories an agent must say which it means, as with its tools, or their memories would be pooled.
    place = places.locate(folder)
    is_above = not scratch.is_scratch(place.folder) and multi_repo.is_above_repositories(place.folder)
    may_be_project = not is_above or projects.is_chosen(db, place)
    return Workspace(db, folder, project=project, origin="agent", may_be_project=may_be_project)


def catch_up(here: Workspace) -> None:
    """Erase again what a restored copy has brought back, and store what hooks have left in the spool."""
    if tombstones.has_unapplied(here.db):
        from eunoe.api.erasure import erase

        with here.db.unrestricted():
            erase.reapply_tombstones(here)
    if spool.pending(here.home):
        from eunoe.hooks import capture

        # Replaying acts as the hooks' agents, which must not restrict the user's connection.
        with suppress(Busy), here.db.unrestricted(), here.db.busy_timeout(_LOCK_TIMEOUT):
            capture.replay(here.db, _REPLAY_TIME)
