"""`eunoe update`: upgrade Eunoe, or install extras."""

import json
import shlex

import click

from eunoe.cli.common import output
from eunoe.errors import Unavailable
from eunoe.setup import update
from eunoe.version import VERSION


@click.command(cls=output.JsonCommand)
@click.option("--dry-run", is_flag=True, help="Show what would be run, and run nothing.")
@click.option(
    "--add", metavar="EXTRA,...", multiple=True, help="Only install extras: llm, assistant, browser or server."
)
def update_command(dry_run: bool, add: tuple[str, ...]) -> None:
    """Upgrade Eunoe from where it was installed, or add an extra.

    The connected hosts are then brought up to date.
    """
    if add:
        _add(update.parse_extras(",".join(add)), dry_run)
        return
    upgrade = update.plan()
    if dry_run:
        commands = [shlex.join(command) for command in [*upgrade.commands, ["eunoe", "setup", "--refresh"]]]
        output.answer(upgrade, "\n  ".join(["Would run:", *commands]))
        return
    output.note(f"Updating from {upgrade.source}")
    version, hosts = update.apply(upgrade, as_json=output.wants_json())
    done = f"Updated Eunoe from {VERSION} to {version}." if version != VERSION else f"Reinstalled Eunoe {version}."
    data = {"source": upgrade.source, "from": VERSION, "to": version}
    data |= json.loads(hosts.stdout or "{}") if output.wants_json() else {}
    output.answer(data, f"{done}\n\n{hosts.stdout}".rstrip())
    if hosts.returncode:
        raise Unavailable("Not every host could be brought up to date. `eunoe setup --refresh` says why.")


def _add(names: list[str], dry_run: bool) -> None:
    command = update.add_extras_command(names)
    if not dry_run:
        output.note(f"Installing {', '.join(names)}")
        update.run(command)
    done = f"Would run:\n  {shlex.join(command)}" if dry_run else f"Installed {', '.join(names)}."
    output.answer({"dry_run": dry_run, "extras": names, "commands": [command]}, done)
