"""The terminal application: its global keys, and moving between screens and projects."""

from contextlib import suppress

from textual.binding import Binding

from eunoe.errors import EunoeError
from eunoe.memories import project_list
from eunoe.memories.filters import Only
from eunoe.text.i18n import N_, _, ngettext
from eunoe.ui import queries
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_app import BaseApp
from eunoe.ui.tui.base_screen import BaseScreen
from eunoe.ui.tui.dialogs import Choices, Choose
from eunoe.ui.tui.layout import TABS

_WATCH_EVERY = 2.0  # seconds between checks for what other processes have written


class EunoeApp(BaseApp):
    """The Textual application of `eunoe tui`, which handles the global keys and switches screens and projects."""

    CSS_PATH = "eunoe.tcss"
    TITLE = "Eunoe"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        # With priority a key is acted on before the next is read, so what is typed ahead reaches the new screen.
        *(Binding(str(key), f"go('{name}')", show=False, priority=True) for key, name in enumerate(TABS, 1)),
        Binding("slash", "go('search')", N_("Search"), key_display="/", show=False, priority=True),
        Binding("n", "new", N_("New memory"), show=False, priority=True),
        Binding("o", "choose_project", N_("Choose a project"), show=False),
        Binding("question_mark", "help", N_("Help"), key_display="?"),
        Binding("q", "quit", N_("Quit")),
        Binding("ctrl+c", "quit", show=False),
    ]
    _marker: tuple[int, ...] | None = None

    def on_mount(self) -> None:
        self.start_job(self._load_project_name)
        self.push_screen(self.new_screen("dashboard"))
        self.set_interval(_WATCH_EVERY, lambda: self.start_job(self.follow_store, "following"))

    def reload(self) -> None:
        if self.screen_stack and isinstance(self.screen, BaseScreen):
            self.screen.reload()

    async def follow_store(self) -> None:
        """Reload the screen if the store has changed since this was last called."""
        with suppress(EunoeError, OSError):  # the next query will report it, once
            before, self._marker = self._marker, await self.run_db(queries.change_marker)
            if before != self._marker:
                self.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("go", "new") or isinstance(self.screen, BaseScreen)

    async def action_go(self, name: str) -> None:
        if name != "search" or not self.screen.query("#query"):
            await self.replace_screens(self.new_screen(name))
        self.focus_first()

    async def action_new(self) -> None:
        await self.open_screen(self.new_screen("editor"))

    def action_help(self) -> None:
        if type(self.screen).__name__ != "Help":
            self.push_screen(self.new_screen("help"))

    async def action_quit(self) -> None:
        """Quit, after a confirmation if any open screen has unsaved text."""
        guards = [screen.confirm_discard for screen in self.screen_stack if hasattr(screen, "confirm_discard")]
        if guards:
            guards[-1](self.exit)
        else:
            self.exit()

    def action_choose_project(self) -> None:
        async def job() -> None:
            projects = await self.run_db(lambda here: project_list.summaries(here.db))
            counts = {each.name: ngettext("{count} memory", "{count} memories", each.memories) for each in projects}
            counted = [(name, theme.dotted(theme.line(name), count)) for name, count in counts.items()]
            choices: Choices = [(None, _("This folder's project")), (True, _("All projects")), *counted]
            current = self.only.all_projects or self.project
            self.push_screen(Choose(_("Choose a project"), choices, current, self._set_project))

        self.start_job(job, "choosing")

    def _set_project(self, choice: str | bool | None) -> None:
        self.project, self.only = choice if isinstance(choice, str) else None, Only(all_projects=choice is True)
        self.start_job(self._load_project_name)
        self.replace_screens(type(self.screen_stack[1])())

    async def _load_project_name(self) -> None:
        self.project_label, self._marker = await self.run_db(lambda here: (here.name, queries.change_marker(here)))
        if isinstance(self.screen, BaseScreen) and self.screen.is_mounted:
            self.screen.show_tabs()
