"""The screen of one memory."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text
from textual.binding import Binding
from textual.containers import Vertical
from textual.widget import Widget

from eunoe.anchors.statuses import AnchorStatus
from eunoe.api.lookup import MemoryDetail
from eunoe.errors import NotFound
from eunoe.memories.browse import Version
from eunoe.memories.pairs import Pair
from eunoe.memories.read import Memory
from eunoe.system import clock
from eunoe.text import display
from eunoe.text.i18n import N_, _, labels
from eunoe.ui import queries
from eunoe.ui.tui import cards, diffs, theme
from eunoe.ui.tui.memory_actions import MemoryScreen
from eunoe.ui.tui.reader import Reader
from eunoe.ui.tui.widgets import Clickable, LabelBar, Row, Rows

_TABS = {"text": N_("Text"), "versions": N_("Versions"), "relations": N_("Relations"), "anchors": N_("Anchors")}


class Detail(MemoryScreen):
    """The screen of one memory, with tabs for its text, its versions, its pairs and its anchors."""

    AUTO_FOCUS = "Reader"
    HELP = N_("Every edit keeps the version before it.")
    BINDINGS = [
        Binding("escape", "app.pop_screen", N_("Back"), key_display="esc"),
        Binding("right", "next_tab(1)", N_("Next tab"), key_display="→", priority=True),
        Binding("left", "next_tab(-1)", show=False, priority=True),
        Binding("r", "revert", N_("Edit from this version"), priority=True),
        Binding("c", "copy", N_("Copy the text"), show=False),
    ]
    found: MemoryDetail | None = None
    tab = "text"

    def __init__(self, id: int) -> None:
        super().__init__()
        self.memory_id = id

    def body(self) -> Iterator[Widget]:
        yield LabelBar(id="parts")
        yield Vertical(Rows(id="memories"), Reader(), classes="body")

    @property
    def memory(self) -> Memory | None:
        return self.found.memory if self.found else None

    async def load(self) -> None:
        try:
            await self.fetch(lambda here: queries.detail(here, self.memory_id), self._show)
        except NotFound:  # what was erased must leave the screen too
            self.found = None
            self.query_one("#parts", LabelBar).show([])
            self.set_heading(Text(), _("#{id} has been erased.").format(id=self.memory_id))

    def follow_cursor(self) -> None:
        if self.found and self.tab == "versions" and (at := self.rows.highlighted) is not None:
            version, *earlier = self.found.versions[at : at + 2]
            self.query_one(Reader).show(diffs.render, earlier[0] if earlier else None, version)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return self.tab == "relations" and bool(self.rows.rows)
        if action == "revert":
            return self.tab == "versions" and bool(self.rows.highlighted) and super().check_action("edit", ())
        return super().check_action(action, parameters)

    def action_open(self) -> None:
        if isinstance(other := self.rows.current, int):
            self.app.push_screen(Detail(other))

    async def action_revert(self) -> None:
        await self.app.open_screen(self.app.new_screen("editor", self.memory, self.rows.current))

    def action_copy(self) -> None:
        if self.memory:
            self.app.copy_to_clipboard(display.lines(self.memory.content))
            self.app.toast(_("The text was sent to the clipboard."))

    def action_next_tab(self, step: int) -> None:
        names = list(_TABS)
        self.action_show_tab(names[(names.index(self.tab) + step) % len(names)])

    def action_show_tab(self, name: str) -> None:
        self.remove_class(self.tab).add_class(name)
        self.tab = name
        self.rows.rewind()
        self.set_focus(self.rows if name in ("versions", "relations") else self.query_one(Reader))
        if self.found:
            self._show(self.found)

    def _show(self, found: MemoryDetail) -> None:
        self.found, reader = found, self.query_one(Reader)
        items = [Clickable(theme.line(f"#{self.memory_id}", theme.QUIET), "show_tab('text')", self)]
        for name, label in _TABS.items():
            count = "" if name == "text" else f" {len(getattr(found, name))}"
            style = f"bold underline {theme.ACCENT}" if name == self.tab else ""
            items.append(Clickable(Text.assemble((_(label), style), (count, theme.QUIET)), f"show_tab('{name}')", self))
        self.query_one("#parts", LabelBar).show(items)
        empty = {"relations": _("It has not been paired with another memory."), "anchors": _("It cites no code here.")}
        self.set_class(self.tab == "relations" and bool(found.relations), "relations")
        if self.tab == "text":
            reader.show(cards.render_full, found.memory)
        elif self.tab == "versions":
            self.show_rows([_version_row(each) for each in found.versions])
        elif not getattr(found, self.tab):
            self.show_rows([])
            reader.show(iter, [theme.line(empty[self.tab], theme.QUIET)])
        elif self.tab == "relations":
            self.show_rows([_pair_row(each, self.memory_id) for each in found.relations])
        else:
            reader.show(_render_anchors, found.anchors)


def _version_row(each: Version) -> Row:
    name = theme.line(_("Version {number}").format(number=each.number))
    facts = labels.term(each.action), labels.term(each.origin), clock.local_date(each.created_at, with_time=True)
    return Row(each.number, theme.dotted(name, *facts), each)


def _pair_row(each: Pair, id: int) -> Row:
    verdict, other, title = queries.related_memory(each, id)
    named = theme.dotted(theme.line(labels.term(verdict), theme.ACCENT), theme.line(f"#{other} {title}"))
    facts = theme.dotted(each.judged_by and labels.term(each.judged_by), labels.ago(each.updated_at), each.reason)
    return Row(each.id, theme.stacked(named, Text("  ") + facts), other)


def _render_anchors(statuses: list[AnchorStatus]) -> Iterator[RenderableType]:
    for each in statuses:
        state = theme.line(labels.anchor_status(each.state), theme.ANCHOR_COLOURS.get(each.state, theme.QUIET))
        place = f"{each.path}:{each.line}" if each.line else each.path
        yield theme.dotted(state, theme.line(each.cites, "bold"), place)
        if each.evidence:
            yield Padding(theme.line(each.evidence), (0, 0, 0, 2))
