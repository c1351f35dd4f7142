"""The Set-up screen: connecting and disconnecting coding agents."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from eunoe.setup import connections, status
from eunoe.text import display
from eunoe.text.i18n import N_, _, labels
from eunoe.tools.table import tool_names
from eunoe.ui.tui import theme
from eunoe.ui.tui.base_screen import BaseScreen
from eunoe.ui.tui.dialogs import Confirm
from eunoe.ui.tui.widgets import Row, Rows

# In the order that they are listed.
_STATES = {
    "broken": (N_("broken"), theme.BAD),
    "out of date": (N_("out of date"), theme.WARNING),
    "connected": (N_("connected"), theme.GOOD),
    "not set up": (N_("installed, not connected"), ""),
    "not found": (N_("not found"), theme.QUIET),
}
_CHANGES = {"create": N_("Create {path}"), "update": N_("Change {path}"), "delete": N_("Delete {path}")}


class Hosts(BaseScreen):
    """The screen for connecting and disconnecting coding agents. It shows which files would change, and asks first."""

    BINDINGS = [
        Binding("enter", "plan(False)", N_("Connect"), key_display="↵", priority=True),
        Binding("d", "plan(True)", N_("Disconnect")),
    ]

    def body(self) -> Iterator[Widget]:
        yield Vertical(Rows(), Static(id="notes"), classes="body")

    @property
    def host(self) -> status.HostStatus | None:
        found: status.HostStatus | None = self.query_one(Rows).current if self.is_mounted else None
        return found

    async def load(self) -> None:
        found = await self.app.run_db(lambda here: status.of_all_hosts(tool_names))
        found.sort(key=lambda each: list(_STATES).index(each.state))
        self.set_heading(theme.line(_("Coding agents on this machine"), "bold"))
        self.query_one(Rows).show([_row(each, max(len(_name(each)) for each in found)) for each in found])
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        notes = self.query_one("#notes", Static)
        notes.display = bool(self.host and self.host.todo)
        notes.update(theme.lines("\n".join(self.host.todo) if self.host else "", theme.WARNING))
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        self.action_plan(False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "plan":
            return True
        return self.host is not None and (self.host.connected if parameters[0] else self.host.state != "connected")

    def action_plan(self, removes: bool) -> None:
        if host := self.host:
            self.start_job(partial(self._confirm, host, removes), "planning")

    async def _confirm(self, host: status.HostStatus, removes: bool) -> None:
        plan = await self.app.run_db(lambda here: _plan(host, removes))
        if not plan.changes:
            self.app.toast(labels.confirmation("unchanged"))
            return
        question = _("Disconnect {host}? Memories stay.") if removes else _("Connect {host}?")
        changes = "\n".join(
            _(_CHANGES[each.action]).format(path=display.short_path(each.path)) for each in plan.changes
        )
        done = _("{host} is disconnected.") if removes else _("{host} is connected. Its new sessions will have Eunoe.")
        notes = "\n".join([done.format(host=host.title), *connections.manual_steps(plan)])
        apply = partial(self.app.write, lambda here: connections.apply(plan), notes)
        self.app.push_screen(Confirm(question.format(host=_name(host)), apply, theme.lines(changes, theme.QUIET)))


def _plan(host: status.HostStatus, removes: bool) -> connections.SetupPlan:
    (connection,) = (each for each in connections.known() if (each.host, each.moved) == (host.host, host.folder))
    if removes:
        return connections.plan_disconnect(connection, connections.remaining([connection]))
    return connections.plan_connect(connection, tool_names(connection.tools))


def _name(host: status.HostStatus) -> str:
    return f"{host.title} ({display.short_path(host.folder)})" if host.folder else host.title


def _row(host: status.HostStatus, width: int) -> Row:
    state, colour = _STATES[host.state]
    name = theme.line(_name(host), theme.QUIET if host.state == "not found" else "")
    name.pad_right(width + 2 - name.cell_len)
    last_call = _("Last heard from: {when}").format(when=labels.ago(host.last_call_at)) if host.last_call_at else None
    facts = theme.dotted(theme.line(_(state), colour), last_call or (_("not heard from yet") if host.connected else ""))
    return Row((host.host, host.folder), Text.assemble(("● " if host.connected else "○ ", colour), name, facts), host)
