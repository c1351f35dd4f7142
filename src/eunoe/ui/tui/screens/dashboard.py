"""The Dashboard screen, on which the terminal UI opens."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from eunoe.memories.browse import MemoryPage
from eunoe.text.i18n import N_, _, labels, ngettext, number
from eunoe.ui import queries
from eunoe.ui.tui import theme
from eunoe.ui.tui.memory_actions import MemoryScreen
from eunoe.ui.tui.screens.memories import Memories
from eunoe.ui.tui.widgets import Chart, Rows

_LATEST = 12
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_TILES = ("total", "pinned", "conflicts", "drifted")


class Dashboard(MemoryScreen):
    """The first screen, which shows counts, charts and the latest memories."""

    BINDINGS = [Binding("o", "app.choose_project", N_("Choose a project"))]

    def body(self) -> Iterator[Widget]:
        yield Vertical(
            Horizontal(*(Static(id=name, classes="card") for name in _TILES), id="tiles"),
            Horizontal(Chart(id="types", classes="card"), Chart(id="days", classes="card"), id="charts"),
            Rows(id="memories", classes="card"),
            classes="body",
        )

    async def load(self) -> None:
        only = self.app.only
        latest = partial(queries.list_memories, only=only, limit=_LATEST)
        await self.fetch(lambda here: (queries.dashboard(here, only), latest(here)), lambda found: self._show(*found))

    def on_click(self, event: events.Click) -> None:
        tile = event.widget.id if event.widget else None
        if tile in ("total", "pinned"):
            self.app.replace_screens(Memories("pinned" if tile == "pinned" else "current"))
        elif tile in _TILES:
            self.app.call_later(self.app.run_action, f"go('{tile}')")

    def _show(self, counts: queries.DashboardCounts, latest: MemoryPage) -> None:
        self.set_heading(Text(), "" if counts.memories else _welcome())
        tiles = [
            (_("Memories"), counts.memories, ""),
            (_("Pinned"), counts.pinned, ""),
            (_("Conflicts"), counts.conflicts, theme.WARNING if counts.conflicts else theme.GOOD),
            (_("Drifted"), counts.drifted, theme.WARNING if counts.drifted else theme.GOOD),
        ]
        for name, (title, count, colour) in zip(_TILES, tiles, strict=True):
            tile = self.query_one(f"#{name}", Static)
            tile.border_title = Content(title)
            tile.update(Text.assemble((number(count), f"bold {colour}")))
        self.query_one("#types", Chart).show(_("By type"), partial(_type_chart, counts.by_type))
        span = ngettext("The last {count} day", "The last {count} days", len(counts.days))
        self.query_one("#days", Chart).show(span, partial(_day_chart, counts.days))
        self.rows.border_title = Content(_("Latest"))
        self.show_rows([self.row(each) for each in latest.memories])


def _welcome() -> Text:
    steps = [
        ("8", _("Connect your coding agent, which then saves what it learns")),
        ("n", _("Write a memory yourself")),
        ("o", _("Choose a project")),
    ]
    return theme.stacked(
        theme.line(_("There are no memories here yet."), "bold"),
        Text(),
        *(Text.assemble((f"  {key}  ", f"bold {theme.ACCENT}"), step) for key, step in steps),
        Text(),
        theme.line(_("In a shell, `eunoe import` brings in the notes that you already have."), theme.QUIET),
    )


def _type_chart(counts: dict[str, int], width: int, height: int) -> Text:
    rows = [(labels.term(name), count, theme.TYPE_COLOURS.get(name, theme.QUIET)) for name, count in counts.items()]
    if len(rows) > height > 0:
        rows[height - 1 :] = [(_("others"), sum(row[1] for row in rows[height - 1 :]), theme.QUIET)]
    most = max((row[1] for row in rows), default=1)
    names, digits = min(width // 2, max((len(row[0]) for row in rows), default=0)), len(number(most))
    room = max(1, width - names - digits - 2)
    lines = []
    for name, count, colour in rows:
        bar = "━" * max(1, room * count // most)
        lines.append(Text.assemble(f"{name:{names}.{names}} {number(count):>{digits}} ", (bar, colour)))
    return theme.stacked(*lines)


def _day_chart(days: list[queries.DayCounts], width: int, height: int) -> Text:
    saved, injected = [day.saved for day in days], [day.injections for day in days]
    tall, limit = max(1, (height - 2) // 2), max(2, width)
    return theme.stacked(
        theme.line(ngettext("{count} memory written", "{count} memories written", sum(saved)), limit=limit),
        *_columns(saved, width, height - 2 - tall, theme.ACCENT),
        theme.line(ngettext("Agents told {count} time", "Agents told {count} times", sum(injected)), limit=limit),
        *_columns(injected, width, tall, theme.TYPE_COLOURS["pattern"]),
    )


def _columns(values: list[int], width: int, height: int, colour: str) -> Iterator[Text]:
    """Yield the lines of a bar chart of the values, top line first."""
    most, wide = max(*values, 1), max(1, width // len(values))
    levels = [-(-value * height * 8 // most) for value in values[-width:]]
    for row in reversed(range(height)):
        cells = [_EIGHTHS[max(0, min(8, level - row * 8))] for level in levels]
        styled = (("▁" * wide, theme.FAINT) if cell == " " and not row else (cell * wide, colour) for cell in cells)
        yield Text.assemble(*styled)
