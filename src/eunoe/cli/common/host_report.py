"""Report how connecting or disconnecting each host went, for `eunoe setup` and `eunoe uninstall`."""

from typing import Any

from eunoe.cli.common import output
from eunoe.errors import Invalid, Unavailable
from eunoe.hosts.catalog import HOSTS
from eunoe.setup import dry_run_diff
from eunoe.setup.connections import HostOutcome
from eunoe.setup.manifest import Connection
from eunoe.text import display


def title(connection: Connection) -> str:
    """Return a host's display name, with its folder if that is not the usual one."""
    return HOSTS[connection.host].title + (f" in {display.short_path(connection.moved)}" if connection.moved else "")


def describe(outcomes: list[HostOutcome], *, leaving: bool, dry_run: bool, diffs: bool = False) -> str:
    """Render what connecting or disconnecting did to each host: its state, its changed files and the steps left."""
    parts = []
    for connection, changes, todo, error, was_connected in outcomes:
        verb = "disconnected" if leaving else "updated" if was_connected else "connected"
        unchanged = "not connected, nothing to take out" if leaving else "already connected and up to date"
        state = f"would be {verb}" if dry_run else verb
        if not changes:
            state = "left as it is" if error else unchanged
        lines = [f"{output.bold(title(connection))}: {state}"]
        paths = [display.short_path(change.path) for change in changes]
        for change, path in zip(changes, paths, strict=True):
            action = change.action if dry_run else change.action + "d"
            lines.append(f"  {action:<7}  {path.ljust(max(map(len, paths)))}  {output.dim(', '.join(change.what))}")
        lines += [f"  {output.warn('To do:')} {note}" for note in todo]
        for change in changes if diffs else ():
            lines += ["", *output.diff(dry_run_diff.render(change))]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def as_json(outcome: HostOutcome, diffs: bool = False) -> dict[str, Any]:
    changes = [
        output.pick(change, "path", "action", "what") | ({"diff": dry_run_diff.render(change)} if diffs else {})
        for change in outcome.changes
    ]
    error = outcome.error and str(outcome.error)
    return {"host": outcome.connection.host, "changes": changes, "todo": outcome.todo, "error": error}


def raise_errors(outcomes: list[HostOutcome]) -> None:
    """Raise the hosts' errors as one, if there are any."""
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        kind = Invalid if all(isinstance(error, Invalid) for error in errors) else Unavailable
        raise kind("\n".join(map(str, errors)))
