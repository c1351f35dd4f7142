"""`eunoe uninstall`: remove Eunoe from every host and from this machine."""

from contextlib import suppress

import click

from eunoe import home
from eunoe.cli import connecting, output
from eunoe.errors import EunoeError
from eunoe.memories import permissions
from eunoe.models import client
from eunoe.setup import files, removal


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Remove it. Without this, only list what would go.")
@click.option("--memories", is_flag=True, help="Erase the memories too. This cannot be undone.")
@output.json_option
def uninstall_command(yes: bool, memories: bool) -> None:
    """Remove Eunoe from every host and from this machine.

    Memories stay unless you add --memories.
    """
    if memories and yes:
        permissions.require_user(None, permissions.ERASE)
    outcomes = connecting.work(connecting.with_entries(), leaving=True, dry_run=not yes)
    stuck = any(outcome.error for outcome in outcomes)  # then the program must stay, to finish the job later
    items, notes = ([], []) if yes and stuck else _remove_installation(memories=memories, dry_run=not yes)
    listed = [f"  {item.kind:<9}  {files.short(item.path)}" for item in items]
    if not yes:
        notes.append(
            f"Nothing was changed. Run `eunoe uninstall --yes{' --memories' if memories else ''}` to go ahead."
        )
    parts = [
        connecting.describe(outcomes, leaving=True, dry_run=not yes),
        "\n".join([output.bold("Removed" if yes else "Would remove"), *listed]) if items else "",
        "Eunoe itself stays until every host can be left." if yes and stuck else "\n".join(notes),
    ]
    data = {"dry_run": not yes, "hosts": list(map(connecting.as_json, outcomes)), "items": items, "notes": notes}
    output.answer(data, output.paragraphs(*parts) or "Eunoe is gone.")
    connecting.exit_on_errors(outcomes)


def _remove_installation(*, memories: bool, dry_run: bool) -> tuple[list[removal.Item], list[str]]:
    """Remove all but the hosts' entries. Return what goes, and what is left for the user to do."""
    from eunoe.assistant import service
    from eunoe.llm import account

    store, services, notes = home.locate(), [], []
    with suppress(EunoeError):  # where none can be described, none was written
        services = [unit for unit in [service.describe(store)] if unit.path.exists()]
    for unit in services:
        notes.append(f"If the assistant is running, stop it with `{' && '.join(unit.stop)}`.")
    if account.load(store).tokens:
        how = "Run `eunoe login openai --out` first" if dry_run else "Disconnect Eunoe in ChatGPT's settings"
        notes.append(f"Uninstalling does not sign out of ChatGPT. {how}.")
    items = removal.items(memories=memories)
    if not dry_run:
        client.stop(store)
        for unit in services:
            service.uninstall(unit)
        for item in items:
            removal.remove(item)
    notes += [] if dry_run and memories else removal.staying(memories=memories)
    return [*(removal.Item("service", str(unit.path)) for unit in services), *items], notes
