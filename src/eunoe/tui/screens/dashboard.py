"""The first screen: how much is kept, what waits for the user, and what is new."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from eunoe import overview
from eunoe.i18n import N_, _, labels, ngettext, number
from eunoe.memories.browse import Page
from eunoe.overview import Day
from eunoe.tui import look
from eunoe.tui.browsing import Browsing
from eunoe.tui.widgets import Drawing, Rows

_LATEST = 12
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_TILES = ("total", "pinned", "conflicts", "drifted")


class Dashboard(Browsing):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "app.choose_project", N_("Choose a project")),
    ]

    def body(self) -> Iterator[Widget]:
        yield Vertical(
            Horizontal(*(Static(id=name, classes="card") for name in _TILES), id="tiles"),
            Horizontal(Drawing(id="types", classes="card"), Drawing(id="days", classes="card"), id="charts"),
            Rows(id="memories", classes="card"),
            classes="body",
        )

    async def load(self) -> None:
        only = self.app.only
        await self.fetch(
            lambda here: (overview.dashboard(here, only), overview.listing(here, only, limit=_LATEST)),
            lambda found: self._show(*found),
        )

    def on_click(self, event: events.Click) -> None:
        if event.widget and (tile := event.widget.id) in _TILES:
            from eunoe.tui.screens.memories import Memories

            if tile in ("total", "pinned"):
                self.app.show(Memories("pinned" if tile == "pinned" else "current"))
            else:
                self.app.call_later(self.app.action_go, tile)

    def _show(self, board: overview.Dashboard, latest: Page) -> None:
        self.head(Text(), "" if board.memories else _welcome())
        tiles = [
            (_("Memories"), board.memories, ""),
            (_("Pinned"), board.pinned, ""),
            (_("Conflicts"), board.conflicts, look.WARNING if board.conflicts else look.GOOD),
            (_("Drifted"), board.drifted, look.WARNING if board.drifted else look.GOOD),
        ]
        for name, (title, count, colour) in zip(_TILES, tiles, strict=True):
            tile = self.query_one(f"#{name}", Static)
            tile.border_title = Content(title)
            tile.update(Text.assemble((number(count), f"bold {colour}")))
        self.query_one("#types", Drawing).show(_("By type"), partial(_types, board.by_type))
        span = ngettext("The last {count} day", "The last {count} days", len(board.days))
        self.query_one("#days", Drawing).show(span, partial(_days, board.days))
        self.rows.border_title = Content(_("Latest"))
        self.show_rows([self.row(each) for each in latest.memories])


def _welcome() -> Text:
    steps = [
        ("8", _("Connect your coding agent, which then saves what it learns")),
        ("n", _("Write a memory yourself")),
        ("o", _("Choose a project")),
    ]
    return look.stacked(
        look.line(_("There are no memories here yet."), "bold"),
        Text(),
        *(Text.assemble((f"  {key}  ", f"bold {look.ACCENT}"), step) for key, step in steps),
        Text(),
        look.line(_("In a shell, `eunoe import` brings in the notes that you already have."), look.QUIET),
    )


def _types(counts: dict[str, int], width: int, height: int) -> Text:
    rows = [(labels.term(name), count, look.TYPES.get(name, look.QUIET)) for name, count in counts.items()]
    if len(rows) > height > 0:
        rows[height - 1 :] = [(_("others"), sum(row[1] for row in rows[height - 1 :]), look.QUIET)]
    most = max((row[1] for row in rows), default=1)
    names, digits = min(width // 2, max((len(row[0]) for row in rows), default=0)), len(number(most))
    room = max(1, width - names - digits - 2)
    return look.stacked(
        *(
            Text.assemble(
                f"{name:{names}.{names}} {number(count):>{digits}} ", ("━" * max(1, room * count // most), colour)
            )
            for name, count, colour in rows
        )
    )


def _days(days: list[Day], width: int, height: int) -> Text:
    saved, told = [day.saved for day in days], [day.told for day in days]
    tall = max(1, (height - 2) // 2)
    return look.stacked(
        look.line(ngettext("{count} memory written", "{count} memories written", sum(saved)), limit=max(2, width)),
        *_columns(saved, width, height - 2 - tall, look.ACCENT),
        look.line(ngettext("Agents told {count} time", "Agents told {count} times", sum(told)), limit=max(2, width)),
        *_columns(told, width, tall, look.TYPES["pattern"]),
    )


def _columns(values: list[int], width: int, height: int, colour: str) -> Iterator[Text]:
    most, wide = max(*values, 1), max(1, width // len(values))
    levels = [-(-value * height * 8 // most) for value in values[-width:]]
    for row in reversed(range(height)):
        cells = [_EIGHTHS[max(0, min(8, level - row * 8))] for level in levels]
        yield Text.assemble(
            *(("▁" * wide, look.FAINT) if cell == " " and not row else (cell * wide, colour) for cell in cells)
        )
