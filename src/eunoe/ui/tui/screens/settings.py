"""The Settings screen, for viewing and changing settings."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from eunoe import settings
from eunoe.system import locale
from eunoe.text import i18n
from eunoe.text.i18n import N_, _, labels
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_screen import BaseScreen
from eunoe.ui.tui.dialogs import AskText, Choices, Choose
from eunoe.ui.tui.widgets import KeyBar, Row, Rows


class Settings(BaseScreen):
    """The screen that lists and changes settings, with a row for each field of `settings.Settings`."""

    BINDINGS = [
        Binding("enter", "change", N_("Change"), key_display="↵", priority=True),
        Binding("r", "reset", N_("Back to the default")),
    ]
    values = settings.Settings()
    problems: Sequence[str] = ()

    def body(self) -> Iterator[Widget]:
        yield Vertical(Rows(), Static(id="notes"), classes="body")

    async def load(self) -> None:
        self.values, self.problems = await self.app.run_db(lambda here: settings.load_with_problems(here.home))
        i18n.set_language(self.values.interface)
        self.show_tabs()
        self.query_one(KeyBar).update_keys()
        self.set_heading(theme.line(_("Settings, for every project"), "bold"))
        width = min(max(len(labels.setting(name)) for name in self.values._fields), self.app.size.width * 3 // 5)
        self.query_one(Rows).show([_row(name, value, width) for name, value in self.values._asdict().items()])
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        name = self.query_one(Rows).current
        about = theme.dotted(theme.line(labels.setting(name)), name)
        warnings = [theme.line(each, theme.WARNING) for each in (_override_notice(name), *self.problems) if each]
        self.query_one("#notes", Static).update(theme.stacked(about, *warnings))

    def on_option_list_option_selected(self) -> None:
        self.action_change()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.is_loaded or action not in ("change", "reset")

    def action_change(self) -> None:
        name = self.query_one(Rows).current
        value, save = getattr(self.values, name), partial(self._set, name)
        if isinstance(value, bool):
            save(not value)
        elif choices := _choices(name):
            self.app.push_screen(Choose(labels.setting(name), choices, value, save))
        else:
            self.app.push_screen(AskText(labels.setting(name), str(value), partial(settings.convert, name), save))

    def action_reset(self) -> None:
        self._set(self.query_one(Rows).current, None)

    def _set(self, name: str, value: object) -> None:
        self.app.write(lambda here: settings.change(here.home, name, value), _override_notice(name))


def _override_notice(name: str) -> str:
    variable = f"EUNOE_{name.upper()}"
    if not os.environ.get(variable):
        return ""
    return _("{variable} is set, and overrides what you choose here.").format(variable=variable)


def _choices(name: str) -> Choices:
    words = ["", *locale.LANGUAGES] if name in settings.LANGUAGES else settings.CHOICES.get(name, ())
    return [(word, _format_value(name, word)) for word in words]


def _format_value(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return labels.choice("on" if value else "off")
    if name in settings.LANGUAGES:
        return locale.LANGUAGES[value][0] if value else labels.choice("auto")
    return labels.choice(value) if name in settings.CHOICES else str(value) or "–"


def _row(name: str, value: object, width: int) -> Row:
    label, is_default = theme.line(labels.setting(name)), value == settings.Settings._field_defaults[name]
    label.truncate(width, overflow="ellipsis", pad=True)
    shown = theme.line(_format_value(name, value), theme.QUIET if is_default else f"bold {theme.ACCENT}")
    variable = theme.line(f"EUNOE_{name.upper()}", theme.WARNING) if _override_notice(name) else None
    return Row(name, Text.assemble(label, "  ", theme.dotted(shown, variable)), name)
