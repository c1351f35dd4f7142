"""Connect or disconnect several hosts and report how each went, for `eunoe setup` and `eunoe uninstall`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from eunoe.cli.common import output
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.hosts.catalog import HOSTS
from eunoe.setup import connections, host_files
from eunoe.setup.host_files import FileChange
from eunoe.setup.manifest import Connection
from eunoe.tools.table import tool_names


class Outcome(NamedTuple):
    """What connecting or disconnecting one host changed, or why it failed."""

    connection: Connection
    changes: Sequence[FileChange] = ()
    todo: Sequence[str] = ()
    error: Exception | None = None
    renewed: bool = False  # it was connected before


def with_entries() -> list[Connection]:
    """Return the hosts that are connected, or hold leftovers that no connected host accounts for."""
    known = connections.known()
    connected = list(filter(connections.is_connected, known))
    leftovers = work([each for each in known if each not in connected], leaving=True, dry_run=True)
    return connected + [outcome.connection for outcome in leftovers if outcome.changes or outcome.error]


def work(chosen: list[Connection], *, leaving: bool, dry_run: bool) -> list[Outcome]:
    """Connect or disconnect each host. One host's failure does not stop the others."""
    staying = connections.remaining(chosen) if leaving else []
    outcomes = []
    for connection in chosen:
        try:
            renewed = not leaving and connections.is_connected(connection)
            if leaving:
                plan = connections.plan_disconnect(connection, staying)
            else:
                plan = connections.plan_connect(connection, tool_names(connection.tools))
            if not dry_run:
                connections.apply(plan)
            outcomes.append(Outcome(connection, plan.changes, connections.manual_steps(plan), renewed=renewed))
        except (EunoeError, OSError) as error:
            outcomes.append(Outcome(connection, error=error))
    return outcomes


def title(connection: Connection) -> str:
    return HOSTS[connection.host].title + (f" in {host_files.short_path(connection.moved)}" if connection.moved else "")


def describe(outcomes: list[Outcome], *, leaving: bool, dry_run: bool, diffs: bool = False) -> str:
    """Render each host's state, changed files and steps left to do."""
    parts = []
    for connection, changes, todo, error, renewed in outcomes:
        verb = "disconnected" if leaving else "updated" if renewed else "connected"
        unchanged = "not connected, nothing to take out" if leaving else "already connected and up to date"
        state = "left as it is" if error else unchanged if not changes else f"would be {verb}" if dry_run else verb
        lines = [f"{output.bold(title(connection))}: {state}"]
        width = max((len(host_files.short_path(change.path)) for change in changes), default=0)
        for change in changes:
            action = change.action if dry_run else change.action + "d"
            lines.append(
                f"  {action:<7}  {host_files.short_path(change.path):<{width}}  {output.dim(', '.join(change.what))}"
            )
        lines += [f"  {output.warn('To do:')} {note}" for note in todo]
        for change in changes if diffs else ():
            lines += ["", *output.diff(change.diff())]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def as_json(outcome: Outcome, diffs: bool = False) -> dict[str, Any]:
    changes = [
        {"path": change.path, "action": change.action, "what": change.what} | ({"diff": change.diff()} if diffs else {})
        for change in outcome.changes
    ]
    error = outcome.error and str(outcome.error)
    return {"host": outcome.connection.host, "changes": changes, "todo": outcome.todo, "error": error}


def raise_errors(outcomes: list[Outcome]) -> None:
    """Raise the hosts' errors as one, if there are any."""
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        kind = Invalid if all(isinstance(error, Invalid) for error in errors) else Unavailable
        raise kind("\n".join(map(str, errors)))
