"""`eunoe setup`: connect and disconnect hosts, and show their status."""

import sys
from typing import Any

import click
from msgspec.structs import replace

from eunoe.cli.common import host_report, options, output
from eunoe.errors import Invalid
from eunoe.hosts import catalog
from eunoe.hosts.catalog import HOSTS
from eunoe.setup import bytecode, connections, status
from eunoe.setup.connections import HostOutcome
from eunoe.setup.manifest import Connection
from eunoe.system import clock
from eunoe.text import display
from eunoe.tools import table

_HOSTS_HELP = f"\b\nHosts: {', '.join(list(HOSTS)[:8])},\n       {', '.join(list(HOSTS)[8:])}"
_TOOLS_HELP = "The tools to offer: core (the default), agent, code, admin, all, or names."
_HOOKS_HELP = "Without hooks, the instructions tell the agent to ask for itself."


@click.command(cls=output.JsonCommand, epilog=_HOSTS_HELP)
@click.argument("names", metavar="[HOST]...", nargs=-1, shell_complete=options.completer(HOSTS))
@click.option("--yes", "-y", is_flag=True, help="Take every host that is found, without asking.")
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--status", "show_status", is_flag=True, help="Show what is connected and when each host last called.")
@click.option("--tools", metavar="PROFILE|NAME,...", help=_TOOLS_HELP)
@click.option("--code/--no-code", default=None, help="Add the code index's tools to those that a host has.")
@click.option("--hooks/--no-hooks", default=None, help=_HOOKS_HELP)
@click.option("--refresh", is_flag=True, help="Bring the connected hosts up to date, and connect no others.")
@click.option("--uninstall", "leaving", is_flag=True, help="Take Eunoe's entries out again. Memories stay.")
def setup_command(
    names: tuple[str, ...], yes: bool, dry_run: bool, show_status: bool, refresh: bool, leaving: bool, **given: Any
) -> None:
    """Connect coding agents to Eunoe.

    A named host gets tools, hooks, instructions and slash commands, without questions. With no name, Eunoe asks about
    each host that it finds. A host keeps its --tools, --code and --no-hooks until you say otherwise.
    """
    named = list(map(catalog.find, names))
    choices = {name: value for name, value in given.items() if value is not None}  # --tools, --code and --hooks
    if [show_status, refresh, leaving].count(True) > 1 or (choices and (show_status or leaving)):
        raise Invalid("Those options cannot be combined. --status and --uninstall each stand alone.")
    if show_status:
        _show_status([host.name for host in named])
        return
    if "tools" in choices:
        table.tool_names(choices["tools"])  # refuses an unknown name
    if not (dry_run or leaving) and bytecode.is_missing():
        if sys.stderr.isatty():
            output.note("Compiling, so that the first session starts quickly…")
        bytecode.compile_used_modules()
    chosen = connections.select(named, leaving=leaving, refresh=refresh)
    if not chosen:
        nothing = "No host is connected." if refresh or leaving else "Found no coding agent on this machine."
        output.answer({"dry_run": dry_run, "hosts": []}, f"{nothing} `eunoe setup --help` lists the hosts to name.")
        return
    code = choices.pop("code", None)
    chosen = [replace(connection, **choices) for connection in chosen]
    if code is not None:
        chosen = [replace(each, tools=table.with_code(each.tools, code)) for each in chosen]
    if not (named or yes or dry_run or refresh):
        if output.wants_json() or not output.is_terminal():
            _print_what_to_run(chosen, leaving)
            return
        if not (chosen := _ask(chosen, leaving)):
            click.echo("Nothing was changed.")
            return
    outcomes = _change(chosen, leaving=leaving, dry_run=dry_run)
    text = host_report.describe(outcomes, leaving=leaving, dry_run=dry_run, diffs=dry_run)
    if dry_run:
        text += "\n\nThis was a dry run. Nothing was changed."
    elif not leaving and any(outcome.changes for outcome in outcomes):
        text += "\n\nNew sessions will have Eunoe. `eunoe setup --status` shows when each host last called."
    output.answer({"dry_run": dry_run, "hosts": [host_report.as_json(outcome, dry_run) for outcome in outcomes]}, text)
    if not (dry_run or leaving or refresh or output.wants_json()):
        _make_offers(interactive=not (named or yes) and output.is_terminal())
    host_report.raise_errors(outcomes)


def _change(chosen: list[Connection], *, leaving: bool, dry_run: bool) -> list[HostOutcome]:
    if leaving:
        return connections.disconnect_all(chosen, dry_run=dry_run)
    return connections.connect_all(chosen, table.tool_names, dry_run=dry_run)


def _make_offers(*, interactive: bool) -> None:
    """Offer to import other tools' memories, to keep history and to turn reflection on."""
    from eunoe.cli import history, import_, reflect

    for offer in (import_.offer, history.offer, reflect.offer):
        if text := offer(interactive):
            click.echo(f"\n{text}")


def _print_what_to_run(chosen: list[Connection], leaving: bool) -> None:
    command = "eunoe setup --uninstall" if leaving else "eunoe setup"
    titles = ", ".join(map(host_report.title, chosen))
    text = f"Found {titles}. Nothing was changed, because there is no terminal to ask on.\n"
    text += f"Run `{command} --yes` for all of them, or name one: `{command} {chosen[0].host}`."
    output.answer({"dry_run": True, "hosts": [], "found": [connection.host for connection in chosen]}, text)


def _ask(chosen: list[Connection], leaving: bool) -> list[Connection]:
    """Ask the user about each host that would change, and return those agreed to and those that need no change."""
    click.echo(f"Found {', '.join(map(host_report.title, chosen))}.\n")
    agreed = []
    for outcome in _change(chosen, leaving=leaving, dry_run=True):
        if outcome.changes:
            paths = dict.fromkeys(display.short_path(change.path) for change in outcome.changes)
            click.echo(output.dim(click.wrap_text(f"Would change {', '.join(paths)}", subsequent_indent="  ")))
            question = f"{'Disconnect' if leaving else 'Connect'} {output.bold(host_report.title(outcome.connection))}?"
            wanted = click.confirm(question, default=not leaving)
            click.echo()
            if not wanted:
                continue
        agreed.append(outcome.connection)
    return agreed


def _show_status(names: list[str]) -> None:
    statuses = [each for each in status.of_all_hosts(table.tool_names) if each.host in names or not names]
    shown = [each for each in statuses if names or each.state != "not found" or each.last_hook_at or each.last_mcp_at]

    def last_call(moment: float | None, expected: bool) -> str:
        return clock.ago(moment) if moment else "never" if expected else ""

    rows = []
    for each in shown:
        title = host_report.title(Connection(each.host, each.folder))
        hooks = ("yes" if each.hooks else "no") if each.connected else ""
        calls = last_call(each.last_hook_at, each.hooks), last_call(each.last_mcp_at, each.connected)
        rows.append((title, each.state, each.tools or "", hooks, *calls))
    missing = ", ".join(each.title for each in statuses if each not in shown)
    listing = output.table(("Host", "State", "Tools", "Hooks", "Last hook", "Last MCP"), rows) if rows else ""
    todo = "\n".join(f"{output.warn(each.title + ':')} {note}" for each in shown for note in each.todo)
    not_found = output.dim(click.wrap_text(f"Not found: {missing}.", 100)) if missing else ""
    output.answer({"hosts": statuses}, output.paragraphs(listing, todo, not_found))
