"""The Help screen, which lists the keys."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widget import Widget

from eunoe.text.i18n import N_, _
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_screen import BaseScreen
from eunoe.ui.tui.memory_actions import MemoryScreen
from eunoe.ui.tui.reader import Reader
from eunoe.ui.tui.screens import conflicts, detail, drifted, memories, sessions

_SCREENS: dict[str, type[BaseScreen]] = {
    N_("On a memory"): MemoryScreen,
    N_("In an open memory"): detail.Detail,
    N_("Memories"): memories.Memories,
    N_("Conflicts"): conflicts.Conflicts,
    N_("Drifted"): drifted.Drifted,
    N_("Sessions"): sessions.Sessions,
}


class Help(BaseScreen):
    """The screen that lists the keys, read from the other screens' own bindings so that it stays current."""

    AUTO_FOCUS = "Reader"
    BINDINGS = [Binding("escape", "app.pop_screen", N_("Back"), key_display="esc")]

    def body(self) -> Iterator[Widget]:
        yield Reader().add_class("body")

    async def load(self) -> None:
        self.set_heading(theme.line(_("Help"), "bold"))
        self.query_one(Reader).show(_sections, self.app.BINDINGS)


def _sections(everywhere: list[BindingType]) -> Iterator[RenderableType]:
    moving = [("1–9", _("Go to a screen")), ("↑ ↓ j k", _("Move in a list")), ("tab", _("Go to the next pane"))]
    sections = [(_("Everywhere"), _("The mouse works too."), moving + _keys(everywhere))]
    sections += [(_(title), _(str(screen.HELP)), _keys(screen.BINDINGS)) for title, screen in _SCREENS.items()]
    for title, about, keys in sections:
        table = Table.grid(padding=(0, 2))
        table.add_column(width=9, justify="right", style=f"bold {theme.ACCENT}")
        for key, meaning in keys:
            table.add_row(Text(key), Text(meaning))
        yield from (theme.line(title, "bold"), theme.line(about, theme.QUIET), table, Text())


def _keys(bindings: list[BindingType]) -> list[tuple[str, str]]:
    meanings: dict[str, list[str]] = {}
    for each in bindings:
        if isinstance(each, Binding) and each.description:
            meanings.setdefault(each.key_display or each.key, []).append(_(each.description))
    return [(key, " / ".join(words)) for key, words in meanings.items()]
