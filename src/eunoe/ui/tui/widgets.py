"""The widgets that the screens share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.style import Style
from textual.widget import Widget
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from eunoe.text.i18n import _
from eunoe.ui.tui import theme


class Clickable(NamedTuple):
    """A label, and the action that a click on it runs."""

    label: Text
    action: str
    target: DOMNode


class LabelBar(Static):
    """A bar of clickable labels, which wraps onto more lines when they do not fit."""

    items: Sequence[Clickable] = ()

    def show(self, items: Sequence[Clickable]) -> None:
        self.items, room = items, self.size.width or self.app.size.width - self.styles.padding.width
        rows: list[list[Content]] = [[]]
        for at, item in enumerate(items):
            if rows[-1] and sum(each.cell_length + 2 for each in rows[-1]) + item.label.cell_len > room:
                rows.append([])
            rows[-1].append(Content.from_rich_text(item.label).stylize(Style.from_meta({"item": at})))
        self.update(Content("\n").join(Content("  ").join(row) for row in rows))

    def on_resize(self) -> None:
        self.show(self.items)

    def on_click(self, event: events.Click) -> None:
        if (at := event.style.meta.get("item")) is not None and at < len(self.items):
            self.app.call_later(self.app.run_action, self.items[at].action, self.items[at].target)


class KeyBar(LabelBar):
    """The bar that shows the keys available on a screen, with their descriptions in the current language."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.update_keys())
        self.update_keys()

    def update_keys(self) -> None:
        items = []
        for node, binding, *_more in self.screen.active_bindings.values():
            if binding.show:
                key = binding.key_display or binding.key, f"bold {theme.ACCENT}"
                items.append(Clickable(Text.assemble(key, " ", _(binding.description)), binding.action, node))
        if items != self.items:
            self.show(items)


class Row(NamedTuple):
    """One row of a list widget: the key that identifies it, its label, and the value that it stands for."""

    key: Hashable  # what the cursor stays on when the list changes; None for a heading
    label: Text
    value: Any = None


class Rows(OptionList):
    """A list widget whose cursor stays on its row when the rows change."""

    BINDINGS = [Binding("j", "cursor_down", show=False), Binding("k", "cursor_up", show=False)]
    rows: Sequence[Row] = ()

    @property
    def current(self) -> Any:
        return None if self.highlighted is None else self.rows[self.highlighted].value

    def show(self, rows: Sequence[Row], on: Hashable = None) -> None:
        """Replace the rows, and put the cursor on the key `on`, or else on its present row or the next that remains."""
        at, scrolled = self.highlighted or 0, self.scroll_y
        if on is None and self.highlighted is not None:
            on = self.rows[at].key
        if [row[:2] for row in rows] != [row[:2] for row in self.rows]:
            self.set_options(Option(Content.from_rich_text(row.label), disabled=row.key is None) for row in rows)
            self.scroll_y = scrolled
        self.rows = rows
        places = {row.key: place for place, row in enumerate(rows) if row.key is not None}
        nearest = next((place for place in places.values() if place >= at), max(places.values(), default=None))
        self.highlighted = places.get(on, nearest)

    def on_option_list_option_highlighted(self) -> None:
        if all(row.key is None for row in self.rows[: self.highlighted]):  # the cursor cannot go up to a first heading
            self.scroll_y = 0

    def rewind(self) -> None:
        """Reset the cursor, so that the next rows are shown from their top."""
        self.highlighted, self.scroll_y = None, 0


class Chart(Widget):
    """A widget whose text is drawn by a function of its width and height."""

    draw: Callable[[int, int], Text] | None = None

    def show(self, title: str, draw: Callable[[int, int], Text]) -> None:
        self.border_title, self.draw = Content(title), draw
        self.refresh()

    def render(self) -> Content:
        return Content.from_rich_text(self.draw(*self.size)) if self.draw else Content()
