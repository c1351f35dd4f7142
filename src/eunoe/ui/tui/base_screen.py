"""The base of all screens: the tabs above, the keys below, and loading what is between them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from eunoe.memories.workspace import Workspace
from eunoe.text.i18n import N_, _
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_app import BaseApp
from eunoe.ui.tui.db_threads import Result, ThreadName, Work
from eunoe.ui.tui.widgets import Clickable, KeyBar, LabelBar

Show = Callable[[Result], object]

# The modules of `screens`, in the order of their keys. Each has a class of its name.
TABS = {
    "dashboard": N_("Dashboard"),
    "search": N_("Search"),
    "memories": N_("Memories"),
    "timeline": N_("Timeline"),
    "conflicts": N_("Conflicts"),
    "drifted": N_("Drifted"),
    "sessions": N_("Sessions"),
    "hosts": N_("Set-up"),
    "settings": N_("Settings"),
}
WIDE = 110  # columns from which a list has a pane beside it
_FIRST_CHECK_TIMEOUT = 0.05  # seconds of checking against the code before a screen is first drawn
RECHECK_DELAY = 0.3  # seconds before the rest of that checking, which would compete with drawing and with the next key


class BaseScreen(Screen[None]):
    """The base of full screens, with tabs above and keys below. A subclass composes `body`, and fills it in `load`."""

    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]
    AUTO_FOCUS = "Rows"
    app: BaseApp
    is_loaded = False

    def compose(self) -> ComposeResult:
        yield LabelBar(id="tabs")
        yield Static(id="heading")
        yield Static(id="empty")
        yield from self.body()
        yield KeyBar()

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

    async def load(self) -> None:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.show_tabs()
        self.reload()

    def reload(self) -> None:
        """Load the screen again, and drop any earlier load that is still running."""
        self.start_job(self.load, "loading")

    def start_job(self, job: Callable[[], Awaitable[Any]], group: str) -> None:
        """Start a background job and show its errors. Closing the screen, or the next job of `group`, cancels it."""

        async def guarded() -> None:
            try:
                await job()
                self.is_loaded = True
            except Exception as error:
                # Textual removes a closing screen's widgets before it cancels its jobs, so a job may find none to fill.
                if self in self.app.screen_stack:
                    self.app.show_error(error)

        self.run_worker(guarded, group=group, exclusive=True)  # type: ignore[arg-type]

    async def fetch(self, work: Work[Result], show: Show[Result], thread: ThreadName = "quick") -> None:
        """Run the query `work` and `show` its result at once, and again if a full check against the code changes it."""
        await self.recheck(work, show, await self.fetch_fast(work, show, thread))

    async def fetch_fast(self, work: Work[Result], show: Show[Result], thread: ThreadName = "quick") -> Result:
        """Run the query `work` with 50 ms for checking memories against the code, and `show` and return its result."""

        def with_deadline(here: Workspace) -> Result:
            here.deadline = time.monotonic() + _FIRST_CHECK_TIMEOUT
            return work(here)

        found = await self.app.run_db(with_deadline, thread)
        show(found)
        self.is_loaded = True
        self.refresh_bindings()
        return found

    async def recheck(self, work: Work[Result], show: Show[Result], shown: Result | None) -> None:
        """After a pause, run the query `work` with no time limit, and `show` its result if it differs from `shown`."""
        await asyncio.sleep(RECHECK_DELAY)
        checked = await self.app.run_db(work, "slow")
        if checked != shown:
            show(checked)
            self.refresh_bindings()

    def show_tabs(self) -> None:
        app = self.app
        project = _("All projects") if app.only.all_projects else app.project_label
        brand = Text.assemble(("eunoe ", f"bold {theme.ACCENT}"), theme.line(project, "bold", 24))
        items, current = [Clickable(brand, "choose_project", app)], type(app.screen_stack[1]).__name__.lower()
        for key, (name, label) in enumerate(TABS.items(), 1):
            style = f"bold underline {theme.ACCENT}" if name == current else ""
            items.append(Clickable(Text.assemble((f"{key} ", theme.QUIET), (_(label), style)), f"go('{name}')", app))
        self.query_one("#tabs", LabelBar).show(items)

    def set_heading(self, text: Text, empty: Text | str = "") -> None:
        """Set the line above the body. If `empty` is given, show that in place of the body."""
        self.query_one("#heading", Static).update(text)
        notice, body = self.query_one("#empty", Static), self.query_one(".body")
        notice.update(theme.lines(empty, theme.QUIET) if isinstance(empty, str) else empty)
        if notice.display != bool(empty):
            notice.display, body.display = bool(empty), not empty
            if not (empty or self.focused) and self.is_active:
                self.app.focus_first()
