"""What a check of `eunoe doctor` is given (`CheckContext`), and what it reports (`Finding`)."""

from typing import Literal, NamedTuple

from eunoe.memories.workspace import Workspace
from eunoe.setup.connections import ToolNames
from eunoe.store import changes
from eunoe.store.database import Database

Severity = Literal["ok", "skipped", "warning", "error"]
REPAIR = "Run `eunoe doctor --repair`."
_BUSY_TIMEOUT = 10  # seconds; no writer of Eunoe's holds the store for nearly as long


class Finding(NamedTuple):
    """One thing that a check found, and how to fix it."""

    severity: Severity
    detail: str
    fix: str = ""  # `REPAIR` if the check's own repair deals with it


class CheckContext:
    """The home, folder and workspace that doctor's checks examine. The store, which may be broken, opens on demand."""

    def __init__(self, home: str, folder: str, tool_names: ToolNames) -> None:
        self.home, self.folder, self.tool_names = home, folder, tool_names
        self._here: Workspace | None = None

    @property
    def here(self) -> Workspace:
        if not self._here:  # not by `access.open_workspace`, which would replay the spool that a check is to report
            self._here = Workspace(Database(self.home, _BUSY_TIMEOUT), self.folder)
            changes.sync_on_change(self._here.db)
        return self._here

    def close(self) -> None:
        here, self._here = self._here, None
        if here:
            here.close()
