"""`eunoe uninstall`: remove Eunoe from every host and from this machine."""

from contextlib import suppress

import click

from eunoe.cli.common import host_report, output
from eunoe.embeddings import worker_client
from eunoe.errors import EunoeError
from eunoe.memories import permissions
from eunoe.setup import host_files, uninstaller
from eunoe.system import home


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
    outcomes = host_report.work(host_report.with_entries(), leaving=True, dry_run=not yes)
    stuck = any(outcome.error for outcome in outcomes)  # then the program must stay, to finish the job later
    items, notes = ([], []) if yes and stuck else _remove_installation(memories=memories, dry_run=not yes)
    listed = [f"  {item.kind:<9}  {host_files.short_path(item.path)}" for item in items]
    if not yes:
        notes.append(
            f"Nothing was changed. Run `eunoe uninstall --yes{' --memories' if memories else ''}` to go ahead."
        )
    parts = [
        host_report.describe(outcomes, leaving=True, dry_run=not yes),
        "\n".join([output.bold("Removed" if yes else "Would remove"), *listed]) if items else "",
        "Eunoe itself stays until every host can be left." if yes and stuck else "\n".join(notes),
    ]
    data = {"dry_run": not yes, "hosts": list(map(host_report.as_json, outcomes)), "items": items, "notes": notes}
    output.answer(data, output.paragraphs(*parts) or "Eunoe is gone.")
    host_report.raise_errors(outcomes)


def _remove_installation(*, memories: bool, dry_run: bool) -> tuple[list[uninstaller.InstalledItem], list[str]]:
    """Remove all but the hosts' entries. Return what goes, and what is left for the user to do."""
    from eunoe.assistant import system_service
    from eunoe.llm import account

    store, services, notes = home.locate(), [], []
    with suppress(EunoeError):  # where none can be described, none was written
        services = [unit for unit in [system_service.describe(store)] if unit.path.exists()]
    for unit in services:
        notes.append(f"If the assistant is running, stop it with `{' && '.join(unit.stop)}`.")
    if account.load(store).tokens:
        how = "Run `eunoe login openai --out` first" if dry_run else "Disconnect Eunoe in ChatGPT's settings"
        notes.append(f"Uninstalling does not sign out of ChatGPT. {how}.")
    items = uninstaller.items(memories=memories)
    if not dry_run:
        worker_client.stop(store)
        for unit in services:
            system_service.uninstall(unit)
        for item in items:
            uninstaller.remove(item)
    notes += [] if dry_run and memories else uninstaller.leftover_notes(memories=memories)
    return [*(uninstaller.InstalledItem("service", str(unit.path)) for unit in services), *items], notes
