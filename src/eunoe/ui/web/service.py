"""What one server serves, and how a request opens the store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from eunoe.api import access
from eunoe.errors import EunoeError, Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.store import faults
from eunoe.store.database import Database
from eunoe.tools.dispatch import Caller
from eunoe.tools.table import Tool


class Service(NamedTuple):
    """The home, folder, project and tools that a server serves. Each request has a connection of its own."""

    home: str
    folder: str
    project: str | None
    tools: list[Tool]
    mcp_tools: list[Tool]  # fewer by default: an agent pays for each in every session

    @contextmanager
    def open(self) -> Iterator[Workspace]:
        with closing(Database(self.home)) as db:
            yield access.open_workspace(db, self.folder, project=self.project)

    def caller(self) -> closing[Caller]:
        return closing(Caller(self.home, self.folder, self.project, remote=True))

    def explain(self, error: Exception) -> EunoeError:
        """Return any exception as an `EunoeError` to show. An unexpected one is also logged for `eunoe doctor`."""
        if isinstance(error, EunoeError):
            return error
        kind = Unavailable if isinstance(error, OSError) else EunoeError
        return kind(f"Eunoe failed: {faults.record(self.home, 'serve', error)}. Run `eunoe doctor`.")
