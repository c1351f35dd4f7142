"""What all screens share: the tabs above, the keys below, and how what is between them is fetched."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from eunoe.i18n import N_, _
from eunoe.memories.workspace import Workspace
from eunoe.tui import look
from eunoe.tui.lanes import Answer, Lane, Work
from eunoe.tui.widgets import Flow, Item, Keys

if TYPE_CHECKING:
    from eunoe.tui.app import Eunoe

# The modules of `screens`, in the order of their keys. Each has a class of its name.
PAGES = {
    "dashboard": N_("Dashboard"),
    "search": N_("Search"),
    "memories": N_("Memories"),
    "timeline": N_("Timeline"),
    "conflicts": N_("Conflicts"),
    "drifted": N_("Drifted"),
    "told": N_("Sessions"),
    "hosts": N_("Set-up"),
    "settings": N_("Settings"),
}
WIDE = 110  # columns from which a list has a pane beside it
_HURRY = 0.05  # seconds of checking against the code before a screen is first drawn
CALM = 0.3  # seconds before the rest of that checking, which would compete with drawing and with the next key


class Page(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]  # noqa: RUF012
    AUTO_FOCUS = "Rows"
    app: "Eunoe"
    is_loaded = False

    def compose(self) -> ComposeResult:
        yield Flow(id="tabs")
        yield Static(id="heading")
        yield Static(id="empty")
        yield from self.body()
        yield Keys()

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

    async def load(self) -> None:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.show_tabs()
        self.reload()

    def reload(self) -> None:
        """An answer to an earlier load that is still on its way is dropped."""
        self.start(self.load, "loading")

    def start(self, job: Callable[[], Awaitable[Any]], group: str) -> None:
        """Work that ends with this screen, or when the next of its group starts."""

        async def guarded() -> None:
            try:
                await job()
                self.is_loaded = True
            except Exception as error:
                self.app.complain(error)

        self.run_worker(guarded, group=group, exclusive=True)  # type: ignore[arg-type]

    async def fetch(self, work: Work[Answer], show: Callable[[Answer], object], lane: Lane = "quick") -> None:
        """Show what is known at once, and again if checking the memories against the code has changed it."""
        await self.recheck(work, show, await self.glance(work, show, lane))

    async def glance(self, work: Work[Answer], show: Callable[[Answer], object], lane: Lane = "quick") -> Answer:
        def hurried(here: Workspace) -> Answer:
            here.hurry_until = time.monotonic() + _HURRY
            return work(here)

        show(found := await self.app.ask(hurried, lane))
        self.is_loaded = True
        self.refresh_bindings()
        return found

    async def recheck(self, work: Work[Answer], show: Callable[[Answer], object], shown: Answer | None) -> None:
        await asyncio.sleep(CALM)
        if (checked := await self.app.ask(work, "slow")) != shown:
            show(checked)
            self.refresh_bindings()

    def show_tabs(self) -> None:
        app = self.app
        project = _("All projects") if app.only.all_projects else app.project_shown
        brand = Text.assemble(("eunoe ", f"bold {look.ACCENT}"), look.line(project, "bold", 24))
        items, current = [Item(brand, "choose_project", app)], type(app.screen_stack[1]).__name__.lower()
        for key, (name, label) in enumerate(PAGES.items(), 1):
            style = f"bold underline {look.ACCENT}" if name == current else ""
            items.append(Item(Text.assemble((f"{key} ", look.QUIET), (_(label), style)), f"go('{name}')", app))
        self.query_one("#tabs", Flow).show(items)

    def head(self, text: Text, empty: Text | str = "") -> None:
        """The line above the body; and what to say in its place, if there is nothing in it."""
        self.query_one("#heading", Static).update(text)
        notice, body = self.query_one("#empty", Static), self.query_one(".body")
        notice.update(look.lines(empty, look.QUIET) if isinstance(empty, str) else empty)
        if notice.display != bool(empty):
            notice.display, body.display = bool(empty), not empty
            if not (empty or self.focused) and self.is_active:
                self.app.focus_first()
