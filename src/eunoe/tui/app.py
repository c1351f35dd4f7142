"""The application: which screen and project are in view, how work is started, and where its errors end."""

import importlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ClassVar

from textual.app import App
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.worker import Worker, WorkerState

from eunoe import i18n, overview, settings
from eunoe.errors import EunoeError
from eunoe.i18n import N_, _, ngettext
from eunoe.memories import roster
from eunoe.memories.filters import Only
from eunoe.text import display
from eunoe.tui import look
from eunoe.tui.lanes import Answer, Lane, Lanes, Work
from eunoe.tui.page import PAGES, Page

_READ_IN_A_SECOND = 20  # characters
_WATCH_EVERY = 2.0  # seconds between looks for what other processes have written


class Eunoe(App[None]):
    CSS_PATH = "eunoe.tcss"
    TITLE = "Eunoe"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority a key is acted on before the next is read, so what is typed ahead reaches the new screen.
        *(Binding(str(key), f"go('{name}')", show=False, priority=True) for key, name in enumerate(PAGES, 1)),
        Binding("slash", "go('search')", N_("Search"), key_display="/", show=False, priority=True),
        Binding("n", "new", N_("New memory"), show=False, priority=True),
        Binding("o", "choose_project", N_("Choose a project"), show=False),
        Binding("question_mark", "help", N_("Help"), key_display="?"),
        Binding("q", "quit", N_("Quit")),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, home: str, folder: str, project: str | None = None, *, all_projects: bool = False) -> None:
        super().__init__()
        self.home, self.lanes = home, Lanes(home, folder)
        self.project, self.only = project, Only(all_projects=all_projects)
        self.project_shown = project or ""
        self.last_query = ""
        self.last_deleted: tuple[int, str | None] | None = None  # a memory and its project
        self.is_leaving = False
        self._stamp: tuple[int, ...] | None = None
        self.animation_level = "none"
        self.register_theme(look.THEME)
        self.theme = look.THEME.name
        i18n.use(settings.load(home).interface)

    def on_mount(self) -> None:
        self.start(self._name_project)
        self.push_screen(_page("dashboard"))
        self.set_interval(_WATCH_EVERY, lambda: self.start(self.follow_store, "following"))

    def on_unmount(self) -> None:
        self.is_leaving = True
        self.lanes.close()

    async def ask(self, work: Work[Answer], lane: Lane = "quick", project: str | None = None) -> Answer:
        return await self.lanes.run(lane, work, project or self.project)

    def start(self, job: Callable[[], Awaitable[Any]], replacing: str = "") -> None:
        """Work that outlives the screen it was started from."""
        self.run_worker(job, group=replacing or "default", exclusive=bool(replacing), exit_on_error=False)

    def change(self, work: Work[object], done: str, project: str | None = None) -> None:
        """`project` is that of the memory in view, which is no slip to change from a list of all projects."""

        async def job() -> None:
            try:
                await self.ask(work, "write", project)
                self.say(done)
            finally:
                self.reload()

        self.start(job)

    def reload(self) -> None:
        if self.screen_stack and isinstance(self.screen, Page):
            self.screen.reload()

    def say(self, message: str, severity: SeverityLevel = "information") -> None:
        if message:
            if severity == "information":  # news of the last key is enough, and a pile would hide the list
                self.clear_notifications()
            seconds = (3 if severity == "information" else 8) + len(message) / _READ_IN_A_SECOND
            self.notify(display.lines(message[:2000]), severity=severity, timeout=seconds, markup=False)

    def complain(self, error: BaseException) -> None:
        if isinstance(error, EunoeError | OSError):
            self.say(str(error), "error")
        else:
            self.say(_("That failed, through a fault in Eunoe: {error}").format(error=repr(error)), "error")

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state == WorkerState.ERROR and event.worker.error:
            self.complain(event.worker.error)

    async def follow_store(self) -> None:
        with suppress(EunoeError, OSError):  # the next thing that is asked for will say so, once
            before, self._stamp = self._stamp, await self.ask(overview.stamp)
            if before != self._stamp:
                self.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("go", "new") or isinstance(self.screen, Page)

    async def action_go(self, name: str) -> None:
        if name != "search" or not self.screen.query("#query"):
            await self.show(_page(name))
        self.focus_first()

    async def open(self, screen: Screen[None]) -> None:
        await self.push_screen(screen)
        self.focus_first()

    def focus_first(self) -> None:
        """Textual does this a little later, by when a key may have been taken for a command."""
        for widget in list(self.screen.query(self.screen.AUTO_FOCUS or "*"))[:1]:
            self.screen.set_focus(widget)

    def show(self, page: Page) -> AwaitComplete:
        while len(self.screen_stack) > 2:
            self.pop_screen()
        return self.switch_screen(page)

    async def action_new(self) -> None:
        from eunoe.tui.screens.editor import Editor

        await self.open(Editor())

    def action_help(self) -> None:
        from eunoe.tui.screens.help import Help

        if not isinstance(self.screen, Help):
            self.push_screen(Help())

    async def action_quit(self) -> None:
        """A screen with something unsaved asks first, even from under a dialog."""
        guards = [screen.leave for screen in self.screen_stack if hasattr(screen, "leave")]
        guards[-1](self.exit) if guards else self.exit()

    def action_choose_project(self) -> None:
        from eunoe.tui.dialogs import Choices, Choose

        async def job() -> None:
            projects = await self.ask(lambda here: roster.overview(here.db))
            counted = [
                (
                    each.name,
                    look.dotted(look.line(each.name), ngettext("{count} memory", "{count} memories", each.memories)),
                )
                for each in projects
            ]
            choices: Choices = [(None, _("This folder's project")), (True, _("All projects")), *counted]
            now = self.only.all_projects or self.project
            self.push_screen(Choose(_("Choose a project"), choices, now, self._take_project))

        self.start(job, "choosing")

    def _take_project(self, choice: str | bool | None) -> None:
        self.project, self.only = choice if isinstance(choice, str) else None, Only(all_projects=choice is True)
        self.start(self._name_project)
        self.show(type(self.screen_stack[1])())  # type: ignore[arg-type]

    async def _name_project(self) -> None:
        self.project_shown, self._stamp = await self.ask(lambda here: (here.name, overview.stamp(here)))
        if isinstance(self.screen, Page) and self.screen.is_mounted:
            self.screen.show_tabs()


def _page(name: str) -> Page:
    page: Page = getattr(importlib.import_module(f"eunoe.tui.screens.{name}"), name.title())()
    return page
