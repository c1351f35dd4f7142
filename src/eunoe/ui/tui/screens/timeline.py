"""The Timeline screens, which list memories by day."""

from collections.abc import Callable
from itertools import groupby
from operator import attrgetter

from rich.text import Text
from textual.binding import Binding

from eunoe.api import lookup
from eunoe.errors import NotFound
from eunoe.memories import browse
from eunoe.memories.read import Memory
from eunoe.system import clock
from eunoe.text.i18n import N_, _
from eunoe.ui.tui import cards, theme
from eunoe.ui.tui.memory_actions import MemoryScreen
from eunoe.ui.tui.screens.memories import Memories
from eunoe.ui.tui.widgets import Row

_EACH_WAY = 25


class Timeline(Memories):
    """The Memories screen, grouped by day."""

    def to_rows(self, memories: list[Memory]) -> list[Row]:
        return _by_day(memories, lambda each: each.deleted_at or each.updated_at)


class Around(MemoryScreen):
    """The screen that lists the memories saved just before and after a given one."""

    BINDINGS = [Binding("escape", "app.pop_screen", N_("Back"), key_display="esc")]

    def __init__(self, id: int) -> None:
        super().__init__()
        self.memory_id = id

    async def load(self) -> None:
        try:
            await self.fetch(lambda here: lookup.timeline(here, self.memory_id, _EACH_WAY, _EACH_WAY), self._show)
        except NotFound:  # what was erased must leave the screen too
            self.set_heading(Text(), _("#{id} has been erased.").format(id=self.memory_id))
            self.show_rows([])

    def _show(self, found: browse.Timeline) -> None:
        about = _("Saved around #{id}, in its session") if found.focus.session else _("Saved around #{id}")
        self.set_heading(theme.line(about.format(id=self.memory_id), "bold"))
        rows = _by_day([*found.before, found.focus, *found.after][::-1], attrgetter("created_at"), self.memory_id)
        self.show_rows(rows, None if self.rows.rows else self.memory_id)


def _by_day(memories: list[Memory], when: Callable[[Memory], float], focus: int | None = None) -> list[Row]:
    rows = []
    for day, of_day in groupby(memories, key=lambda each: clock.local_date(when(each))):
        rows.append(Row(None, theme.line(day, f"bold {theme.ACCENT}")))
        for each in of_day:
            hour = clock.local_date(when(each), with_time=True).removeprefix(day)
            dot = (" ◆ " if each.id == focus else " ● ", theme.TYPE_COLOURS.get(each.type, theme.QUIET))
            facts = theme.dotted(cards.one_line(each), cards.type_label(each))
            rows.append(Row(each.id, Text.assemble((hour, theme.QUIET), dot, facts), each))
    return rows
