"""The interface by which reading and writing take a `Workspace`, which itself uses them to split a project."""

from typing import Protocol

from eunoe.memories.kinds import Origin
from eunoe.memories.places import Place
from eunoe.store.database import Database


class WorkspaceLike(Protocol):
    """The part of `Workspace` that the modules below it need."""

    db: Database
    place: Place
    origin: Origin
    host: str
    session: str | None

    def visible_projects(self) -> tuple[int, ...]: ...
