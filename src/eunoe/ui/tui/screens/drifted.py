"""The Drifted screen: memories whose code has changed or gone since they were written."""

from textual.binding import Binding

from eunoe.api import check, curate
from eunoe.errors import Unavailable
from eunoe.memories.browse import MemoryPage
from eunoe.text.i18n import N_, _, ngettext, number
from eunoe.ui import queries
from eunoe.ui.tui import cards, theme
from eunoe.ui.tui.memory_actions import MemoryScreen

_AUTO_CHECK_LIMIT = 1000  # memories, which take a few seconds the first time; more are checked when the user says
_PROGRESS_EVERY = 0.25  # seconds


class Drifted(MemoryScreen):
    """The screen that lists memories whose code has changed or gone. On opening, it rechecks up to 1,000 memories."""

    HELP = N_("The code that a memory cites has changed or gone. Confirm the memory, edit it or delete it.")
    BINDINGS = [Binding("y", "confirm", N_("It still holds")), Binding("c", "check_all", N_("Check now"))]
    page: MemoryPage | None = None
    progress: tuple[int, int] | None = None  # while all are being checked; written by the thread that does it
    has_code = True
    is_checked = False

    def on_mount(self) -> None:
        self.set_interval(_PROGRESS_EVERY, lambda: self._show_heading() if self.progress else None)
        self.start_job(self._check_if_small, "checking")

    async def load(self) -> None:
        await self.fetch(queries.drifted, self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "check_all":
            return self.has_code and self.progress is None
        return super().check_action("edit" if action == "confirm" else action, parameters)

    def action_confirm(self) -> None:
        self.apply_verb(curate.mark_reviewed, "confirm")

    def action_check_all(self) -> None:
        self.start_job(self._check, "checking")

    async def _check_if_small(self) -> None:
        self.has_code, count = await self.app.run_db(
            lambda here: (queries.has_code(here), here.project and queries.list_memories(here, limit=0).omitted)
        )
        self._show_heading()
        if self.has_code and count and count <= _AUTO_CHECK_LIMIT:
            await self._check()

    async def _check(self) -> None:
        def report(step: str, done: int, total: int) -> None:
            if not self.is_running:  # the screen was closed; what has been checked is kept
                raise Unavailable("The check was stopped.")
            self.progress = done, total

        self.progress = 0, 0
        try:
            await self.app.run_db(lambda here: check.check(here, progress=report), "long")
            self.is_checked = True
        finally:
            self.progress = None
        self.reload()

    def _show(self, page: MemoryPage) -> None:
        self.page = page
        self._show_heading()
        self.show_rows([cards.row(each, remark=theme.line(" · ".join(each.drift))) for each in page.memories])

    def _show_heading(self) -> None:
        if self.page is None:
            return
        total, state = len(self.page.memories) + self.page.omitted, ""
        nothing = _("Every memory agrees with the code that it cites.")
        if progress := self.progress:
            state = _("Checking: {done} of {total}").format(done=number(progress[0]), total=number(progress[1]))
        elif not self.is_checked:
            state = _("as last checked")
        if state:
            nothing = _("No memory had drifted when it was last checked.")
        if not self.has_code:
            nothing = _("The code of this project is not on this machine, so it cannot be checked.")
        drifted = ngettext("{count} memory has drifted", "{count} memories have drifted", total)
        self.set_heading(theme.dotted(theme.line(drifted, "bold"), state), "" if self.page.memories else nothing)
