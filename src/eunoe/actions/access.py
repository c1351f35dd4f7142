"""Opening a store from Python."""

import os
from typing import get_args

from eunoe import home as disk
from eunoe.actions import erase
from eunoe.errors import Invalid
from eunoe.memories.kinds import Origin
from eunoe.memories.workspace import Workspace
from eunoe.store import schedule
from eunoe.store.database import Database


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
    erase.catch_up(here)
    schedule.start_if_due(db.home)
    return here
