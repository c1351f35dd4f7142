"""Search as you type. Words answer at once; meaning follows when the worker is there to compare it."""

import asyncio
import re
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from eunoe import anchors
from eunoe.actions import search
from eunoe.actions.search import Found, Hit
from eunoe.errors import Unavailable
from eunoe.i18n import N_, _, ngettext
from eunoe.memories import read
from eunoe.memories.filters import Only
from eunoe.memories.workspace import Workspace
from eunoe.models import client
from eunoe.text import intake
from eunoe.tui import cards, look, page
from eunoe.tui.browsing import Browsing
from eunoe.tui.reader import Reader
from eunoe.tui.widgets import Row

_PAUSE = 0.12  # seconds without a key, which is longer than the gaps inside a typed word
_RESULTS = 30
_SNIPPET = 160
_LOOKS_FOR_WORKER, _BETWEEN_LOOKS = 60, 0.5


class Search(Browsing):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "to_results", N_("Leave the search box"), key_display="esc"),
        Binding("slash", "app.go('search')", N_("Search"), key_display="/"),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
    ]
    answered: str | None = None  # the query that the list is for
    shown: Found | None = None
    opens_when_answered = False

    def compose(self) -> ComposeResult:
        tabs, *others = super().compose()
        yield tabs
        yield Input(
            self.app.last_query, _("Words, a question, or a number such as #12"), max_length=intake.QUERY, id="query"
        )
        yield from others

    def on_input_changed(self, event: Input.Changed) -> None:
        async def after_pause() -> None:
            await asyncio.sleep(_PAUSE)
            await self.load()

        if event.value != self.app.last_query:
            self.app.last_query, self.opens_when_answered = event.value, False
            self.workers.cancel_group(self, "glimpse")
            self.query_one(Reader).show()
            self.start(after_pause, "loading")

    def follow_cursor(self) -> None:
        """Laying out the best result between two words would hold up the next letters, so that waits for a rest."""

        async def after_rest() -> None:
            await asyncio.sleep(page.CALM if isinstance(self.focused, Input) and not self.rows.highlighted else 0)
            Browsing.follow_cursor(self)

        self.refresh_bindings()
        self.start(after_rest, "glimpse")

    async def load(self) -> None:
        query, only = self.app.last_query, self.app.only
        if not query.strip():
            self.answered, self.shown = query, None
            self.head(Text(), _("Type to search."))
            self.show_rows([])
            return
        if numbered := re.fullmatch(r"\s*#(\d{1,15})\s*", query):
            await self.fetch(partial(_by_number, int(numbered[1])), partial(self._show_number, query))
            return
        words, show = partial(_by_words, query, only), partial(self._show, query)
        # On a reload, a list that meaning has ordered must not fall back to words and then jump again.
        if not (query == self.answered and self.shown and not self.shown.words_only):
            await self.glance(words, show)
        for looks in range(_LOOKS_FOR_WORKER):
            if ready := await self.app.ask(_is_worker_ready, "slow"):
                await self.fetch(partial(_search, query, only), show, "slow")
            elif not looks:
                await self.recheck(words, show, self.shown)
            if ready is not False:
                return
            await asyncio.sleep(_BETWEEN_LOOKS)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_typing = isinstance(self.focused, Input)
        own = {"to_results": is_typing, "move": is_typing}
        if action == "open" and self.answered != self.app.last_query:
            return True
        return own[action] if action in own else super().check_action(action, parameters)

    def action_open(self) -> None:
        """Enter straight after the last letter means the best answer to all that was typed."""
        self.opens_when_answered = self.answered != self.app.last_query
        if not self.opens_when_answered:
            super().action_open()

    def action_to_results(self) -> None:
        self.set_focus(self.rows if self.rows.rows else None)

    def action_move(self, step: int) -> None:
        self.rows.action_cursor_down() if step > 0 else self.rows.action_cursor_up()

    def _show(self, query: str, found: Found) -> None:
        remarks = [
            ngettext("{count} result", "{count} results", len(found.hits)),
            _("by words") if found.words_only else _("by words and meaning"),
            look.line(_("Nothing matches closely. These are the nearest."), look.WARNING)
            if found.hits and not found.confident
            else None,
            found.repaired and _("Searched for: {words}").format(words=", ".join(found.repaired.values())),
            found.elsewhere and _("Other projects match: {names}.").format(names=", ".join(found.elsewhere)),
        ]
        self.shown = found
        self._answer(query, look.dotted(*(each for each in remarks if each)), list(map(self._hit, found.hits)))

    def _show_number(self, query: str, memories: list[read.Memory]) -> None:
        self.shown = None
        self._answer(query, Text(), [cards.row(each, with_project=True) for each in memories])

    def _answer(self, query: str, heading: Text, rows: list[Row]) -> None:
        is_untouched = isinstance(self.focused, Input) and not self.rows.highlighted
        if query != self.answered or is_untouched:
            self.rows.rewind()
        self.answered = query
        self.head(heading, "" if rows else _("Nothing was found."))
        self.show_rows(rows)
        if self.opens_when_answered:
            self.action_open()

    def _hit(self, hit: Hit) -> Row:
        row = cards.row(hit.memory, with_project=self.app.only.all_projects, remark=look.line(hit.snippet, look.QUIET))
        if words := "|".join(map(re.escape, hit.why.matched)):
            row.label.highlight_regex(rf"(?i)\b(?:{words})\w*", f"bold {look.WARNING}")
        return row


def _search(query: str, only: Only, here: Workspace) -> Found:
    return search.search(here, query, _RESULTS, only, snippet_length=_SNIPPET)


def _by_words(query: str, only: Only, here: Workspace) -> Found:
    here.settings = here.settings._replace(semantic_search=False)
    return _search(query, only, here)


def _by_number(id: int, here: Workspace) -> list[read.Memory]:
    return anchors.checked(here, read.many(here.db, [id]))


def _is_worker_ready(here: Workspace) -> bool | None:
    """Starts one, and does not wait for it. None if there will be none."""
    try:
        client.model_for(here.settings)
    except Unavailable:
        return None
    try:
        client.connect(here.home, here.settings, timeout=_BETWEEN_LOOKS).finish(op="wake")
    except Unavailable:
        return False
    return True
