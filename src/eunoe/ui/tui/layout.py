"""The layout that all screens share: the tabs, the heading, the keys below, and the width that allows two panes."""

from collections.abc import Iterator

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from eunoe.text.i18n import N_, _
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_app import BaseApp
from eunoe.ui.tui.widgets import Clickable, KeyBar, LabelBar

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
WIDE = 110  # columns from which a list has a second pane beside it; `eunoe.tcss` lays out "narrow" and "wide"


class ScreenLayout(Screen[None]):
    """A full screen with tabs and a heading above, keys below, and between them the `body` that a subclass composes."""

    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]
    app: BaseApp

    def compose(self) -> ComposeResult:
        yield LabelBar(id="tabs")
        yield Static(id="heading")
        yield Static(id="empty")
        yield from self.body()
        yield KeyBar()

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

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
