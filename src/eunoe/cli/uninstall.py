"""`eunoe uninstall`: remove Eunoe from every host and from this machine."""

import click

from eunoe.cli.common import host_report, output
from eunoe.setup import uninstaller
from eunoe.text import display


@click.command(cls=output.JsonCommand)
@click.option("--yes", "-y", is_flag=True, help="Remove it. Without this, only list what would go.")
@click.option("--memories", is_flag=True, help="Erase the memories too. This cannot be undone.")
def uninstall_command(yes: bool, memories: bool) -> None:
    """Remove Eunoe from every host and from this machine.

    Memories stay unless you add --memories.
    """
    outcomes, items, notes = uninstaller.uninstall(memories=memories, dry_run=not yes)
    listed = [f"  {item.kind:<9}  {display.short_path(item.path)}" for item in items]
    if not yes:
        command = "eunoe uninstall --yes --memories" if memories else "eunoe uninstall --yes"
        notes.append(f"Nothing was changed. Run `{command}` to go ahead.")
    is_stuck = yes and any(outcome.error for outcome in outcomes)
    hosts = host_report.describe(outcomes, leaving=True, dry_run=not yes)
    removed = output.lines(output.bold("Removed" if yes else "Would remove"), *listed) if items else ""
    ending = "Eunoe itself stays until every host can be left." if is_stuck else "\n".join(notes)
    data = {"dry_run": not yes, "hosts": list(map(host_report.as_json, outcomes)), "items": items, "notes": notes}
    output.answer(data, output.paragraphs(hosts, removed, ending) or "Eunoe is gone.")
    host_report.raise_errors(outcomes)
