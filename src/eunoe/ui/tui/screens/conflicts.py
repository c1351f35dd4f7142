"""The Conflicts screen: pairs of memories that may contradict each other."""

from collections.abc import Iterator, Mapping
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from eunoe.api import curate
from eunoe.memories import pairs
from eunoe.text.i18n import N_, _, labels, ngettext, number
from eunoe.ui import queries
from eunoe.ui.tui import cards, theme
from eunoe.ui.tui.base_screen import BaseScreen
from eunoe.ui.tui.dialogs import Choose
from eunoe.ui.tui.reader import Reader
from eunoe.ui.tui.widgets import Row, Rows


class Conflicts(BaseScreen):
    """The screen that lists pairs of memories, on which one key gives a verdict and brings up the next pair."""

    HELP = N_("Two memories may contradict each other. The one that is right replaces the other, which is kept.")
    BINDINGS = [
        Binding("a", "judge('supersedes', 0)", N_("A is right")),
        Binding("b", "judge('supersedes', 1)", N_("B is right")),
        Binding("h", "judge('compatible')", N_("Both hold")),
        Binding("s", "judge('scoped')", N_("Each holds in its place"), show=False),
        Binding("r", "judge('related')", N_("Related"), show=False),
        Binding("x", "judge('not_conflict')", N_("No conflict")),
        Binding("c", "judge('conflicts_with')", N_("They conflict")),
        Binding("v", "choose_verdict", N_("Earlier verdicts")),
    ]
    verdict = pairs.PENDING
    counts: Mapping[str, int] = dict.fromkeys((pairs.PENDING, *pairs.VERDICTS), 0)
    is_judging = False  # until the next pair is on the screen, a key would rule on one that nobody has read

    def body(self) -> Iterator[Widget]:
        sides = Horizontal(Reader(id="a").add_class("card"), Reader(id="b").add_class("card"), id="sides")
        yield Vertical(Rows(), sides, classes="body")

    @property
    def pair(self) -> queries.PairView | None:
        found: queries.PairView | None = self.query_one(Rows).current if self.is_loaded else None
        return found

    async def load(self) -> None:
        only, verdict = self.app.only, self.verdict
        await self.fetch(lambda here: (queries.list_pairs(here, only, verdict), pairs.counts(here, only)), self._show)

    def on_option_list_option_highlighted(self) -> None:
        if pair := self.query_one(Rows).current:
            for side, memory in (("a", pair.first), ("b", pair.second)):
                reader = self.query_one(f"#{side}", Reader)
                reader.border_title = Content(side.upper())
                reader.show(cards.render_full, memory)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.pair is not None if action == "judge" else True

    def action_judge(self, verdict: str, winning_side: int = 0) -> None:
        if not (pair := self.pair) or self.is_judging:
            return
        winner, other = (pair.second, pair.first) if winning_side else (pair.first, pair.second)
        done = _("#{first} replaces #{second}.") if verdict == "supersedes" else labels.confirmation("judged")
        self.is_judging = True
        done = done.format(first=winner.id, second=other.id)
        self.app.start_job(partial(self._judge, pair, verdict, winner.id, done))

    async def _judge(self, pair: queries.PairView, verdict: str, winner: int, done: str) -> None:
        project = pair.first.project or pair.second.project
        try:
            await self.app.run_db(lambda here: curate.judge(here, pair.relation.id, verdict, winner), "write", project)
            self.app.toast(done)
        finally:
            self.is_judging = self.is_loaded = False
            self.app.reload()

    def action_choose_verdict(self) -> None:
        def on_choice(verdict: str) -> None:
            self.verdict = verdict
            self.reload()

        choices = [(each, theme.dotted(theme.line(labels.term(each)), number(n))) for each, n in self.counts.items()]
        self.app.push_screen(Choose(_("Earlier verdicts"), choices, self.verdict, on_choice))

    def _show(self, found: tuple[list[queries.PairView], dict[str, int]]) -> None:
        listed, self.counts = found
        total = self.counts[self.verdict]
        if self.verdict == pairs.PENDING:
            count = ngettext("{count} pair waits for a verdict", "{count} pairs wait for a verdict", total)
            heading = theme.line(count, "bold")
            nothing = _("Nothing to settle. A pair comes here when a new memory may contradict an older one.")
        else:
            count = ngettext("{count} pair", "{count} pairs", total)
            heading = theme.dotted(theme.line(labels.term(self.verdict), "bold"), count)
            nothing = _("No pair has that verdict.")
        self.set_heading(heading, "" if listed else nothing)
        self.query_one(Rows).show([_row(each) for each in listed])
        self.on_option_list_option_highlighted()


def _row(pair: queries.PairView) -> Row:
    first, second = (theme.line(f"#{each.id} {each.title}", limit=60) for each in (pair.first, pair.second))
    return Row(pair.relation.id, Text.assemble(first, " ", ("⇄", theme.WARNING), " ", second), pair)
