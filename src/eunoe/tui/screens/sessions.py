"""The Sessions screen."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget
from textual.widgets import OptionList

from eunoe import overview
from eunoe.i18n import N_, _, labels, ngettext
from eunoe.memories import activity
from eunoe.memories.activity import Tally
from eunoe.memories.read import Memory
from eunoe.tui import cards, look
from eunoe.tui.browsing import Browsing
from eunoe.tui.screens.memories import Memories
from eunoe.tui.widgets import Row, Rows

_SESSIONS = 100
_INJECTIONS = 100


class Sessions(Browsing):
    """A list of sessions, and each one's injections: when, why and at what size."""

    HELP = N_("Open a session to reach the memories that its agent was given.")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "to_sessions", N_("Back"), key_display="esc"),
        Binding("s", "saved", N_("Memories saved in this session")),
    ]
    session: str | None = None  # whose injections are shown

    def body(self) -> Iterator[Widget]:
        yield Container(Rows(id="sessions"), Rows(id="memories"), classes="body")

    @property
    def sessions(self) -> Rows:
        return self.query_one("#sessions", Rows)

    @property
    def memory(self) -> Memory | None:
        return super().memory if self.focused is self.rows else None

    async def load(self) -> None:
        everywhere = self.app.only.all_projects
        tallies = await self.app.run_db(partial(activity.tallies, limit=_SESSIONS, all_projects=everywhere))
        nothing = _("No agent has worked here yet. `eunoe setup` connects one.")
        self.set_heading(look.line(_("What was my agent told?"), "bold"), "" if tallies else nothing)
        self.sessions.show([_session(each) for each in tallies])
        await self._load_injections()

    async def _load_injections(self) -> None:
        if tally := self.sessions.current:
            query = partial(overview.told, session=tally.session.id, limit=_INJECTIONS)
            await self.fetch(query, partial(self._show, tally))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:  # type: ignore[override]
        tally = self.sessions.current if event.option_list is self.sessions else None
        if tally and self.session not in (None, tally.session.id):
            self.start(self._load_injections, "loading")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("open", "saved") and self.is_loaded and self.focused is self.sessions:
            return self.sessions.current is not None
        if action in ("to_sessions", "saved"):
            return action == "to_sessions" and self.is_loaded and self.focused is self.rows
        return super().check_action(action, parameters)

    def action_open(self) -> None:
        if self.focused is self.sessions:
            self.set_focus(self.rows)
        else:
            super().action_open()

    def action_to_sessions(self) -> None:
        self.set_focus(self.sessions)

    def action_saved(self) -> None:
        self.app.show(Memories(session=self.sessions.current.session.id))

    def _show(self, tally: Tally, injections: list[activity.Told]) -> None:
        if self.session != tally.session.id:
            self.rows.rewind()
        self.session, rows = tally.session.id, [row for each in reversed(injections) for row in _injection_rows(each)]
        if earlier := tally.times - len(injections):
            more = ngettext(
                "`eunoe activity` has {count} earlier entry.", "`eunoe activity` has {count} earlier entries.", earlier
            )
            rows.append(Row("more", look.line(more, look.QUIET)))
        self.show_rows(rows or [Row(None, look.line(_("This session was told nothing."), look.QUIET))])


def _session(tally: Tally) -> Row:
    session = tally.session
    facts = look.dotted(
        look.line(_("running"), look.GOOD) if session.is_running else labels.ago(session.active_at),
        session.host,
        ngettext("told {count} time", "told {count} times", tally.times),
        labels.size(tally.bytes),
    )
    return Row(session.id, look.stacked(look.line(session.request or session.id), Text("  ") + facts), tally)


def _injection_rows(entry: activity.Told) -> Iterator[Row]:
    why = look.line(", ".join(map(labels.reason, entry.reasons)), f"bold {look.ACCENT}")
    when = labels.date(entry.told_at, with_time=True)
    head = look.dotted(when, why, labels.size(entry.bytes), entry.agent and _("to a subagent"))
    subject = Text("  ") + look.line(entry.subject, f"italic {look.QUIET}") if entry.subject else None
    # The cursor passes over a heading, but must be able to reach an entry that has nothing else.
    yield Row(None if entry.memories else (entry.told_at, entry.agent), look.stacked(head, subject))
    for each in entry.memories:
        facts = look.dotted(cards.brief(each), _("with its text") if each.id in entry.with_text else None)
        yield Row((entry.told_at, entry.agent, each.id), Text("  ") + facts, each)
