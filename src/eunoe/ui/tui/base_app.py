"""What the screens need of the application: the project in view, background work, and notifications."""

import importlib
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.await_complete import AwaitComplete
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.worker import Worker, WorkerState

from eunoe import settings
from eunoe.errors import EunoeError
from eunoe.memories.filters import Only
from eunoe.text import display, i18n
from eunoe.text.i18n import _
from eunoe.ui.tui import theme
from eunoe.ui.tui.db_threads import DbThreads, Result, ThreadName, Work

_READING_SPEED = 20  # characters a second


class BaseApp(App[None]):
    """The base of the terminal application: its project, database threads, notifications and opening of screens."""

    def __init__(self, home: str, folder: str, project: str | None = None, *, all_projects: bool = False) -> None:
        super().__init__()
        self.threads = DbThreads(home, folder)
        self.project, self.only = project, Only(all_projects=all_projects)
        self.project_label = project or ""
        self.last_query = ""
        self.last_deleted: tuple[int, str | None] | None = None  # a memory and its project
        self.animation_level = "none"
        self.register_theme(theme.THEME)
        self.theme = theme.THEME.name
        i18n.set_language(settings.load(home).interface)

    def reload(self) -> None:
        raise NotImplementedError

    def new_screen(self, name: str, *arguments: object) -> Screen[None]:
        """Import and create a screen of the package `screens`. `name` is "module.Class", or "module" for `Module`."""
        module_name, _dot, class_name = name.partition(".")
        module = importlib.import_module(f"{__package__}.screens.{module_name}")  # only now, for a quick start
        screen: Screen[None] = getattr(module, class_name or module_name.title())(*arguments)
        return screen

    def on_unmount(self) -> None:
        self.threads.close()

    async def run_db(self, work: Work[Result], thread: ThreadName = "quick", project: str | None = None) -> Result:
        """Call `work` with a workspace on one of the database threads, and return its result."""
        return await self.threads.run(thread, work, project or self.project)

    def start_job(self, job: Callable[[], Awaitable[Any]], replacing: str = "") -> None:
        """Start a background job that outlives the current screen, cancelling any other of the group `replacing`."""
        self.run_worker(job, group=replacing or "default", exclusive=bool(replacing), exit_on_error=False)

    def write(self, work: Work[object], done: str, project: str | None = None) -> None:
        """Run a change to the store in the background, then show the message `done` and reload the screen."""

        async def job() -> None:
            try:
                await self.run_db(work, "write", project)
                self.toast(done)
            finally:
                self.reload()

        self.start_job(job)

    def toast(self, message: str, severity: SeverityLevel = "information") -> None:
        if message:
            if severity == "information":  # only the latest, since a pile would hide the list
                self.clear_notifications()
            seconds = (3 if severity == "information" else 8) + len(message) / _READING_SPEED
            self.notify(display.lines(message[:2000]), severity=severity, timeout=seconds, markup=False)

    def show_error(self, error: BaseException) -> None:
        unexpected = _("That failed, through a fault in Eunoe: {error}").format(error=repr(error))
        self.toast(str(error) if isinstance(error, EunoeError | OSError) else unexpected, "error")

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state == WorkerState.ERROR and event.worker.error:
            self.show_error(event.worker.error)

    async def open_screen(self, screen: Screen[None]) -> None:
        await self.push_screen(screen)
        self.focus_first()

    def focus_first(self) -> None:
        """Focus the screen's first widget at once. Textual would do it later, and take early typing for commands."""
        for widget in list(self.screen.query(self.screen.AUTO_FOCUS or "*"))[:1]:
            self.screen.set_focus(widget)

    def replace_screens(self, screen: Screen[None]) -> AwaitComplete:
        """Replace all open screens with this one."""
        while len(self.screen_stack) > 2:
            self.pop_screen()
        return self.switch_screen(screen)
