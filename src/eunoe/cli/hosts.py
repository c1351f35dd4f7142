"""Connecting hosts, and updating or removing Eunoe."""

import json
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import click
from msgspec.structs import replace

from eunoe import clock, extras, home
from eunoe.cli import output
from eunoe.errors import EunoeError, Invalid, Unavailable
from eunoe.hosts import catalog
from eunoe.hosts.catalog import HOSTS
from eunoe.models import client
from eunoe.setup import bytecode, connections, files, removal, status, update
from eunoe.setup.files import Change
from eunoe.setup.receipt import Connection
from eunoe.text import display
from eunoe.tools import table
from eunoe.tools.calling import tool_names
from eunoe.version import VERSION

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class _Outcome(NamedTuple):
    connection: Connection
    changes: Sequence[Change] = ()
    todo: Sequence[str] = ()
    error: Exception | None = None
    renewed: bool = False  # it was connected before


@click.command(epilog=f"\b\nHosts: {', '.join(list(HOSTS)[:8])},\n       {', '.join(list(HOSTS)[8:])}")
@click.argument(
    "names",
    metavar="[HOST]...",
    nargs=-1,
    shell_complete=lambda _, __, typed: [name for name in HOSTS if name.startswith(typed)],
)
@click.option("--yes", "-y", is_flag=True, help="Take every host that is found, without asking.")
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--status", "show_status", is_flag=True, help="Show what is connected and when each host last called.")
@click.option(
    "--tools",
    metavar="PROFILE|NAME,...",
    help="The tools to offer: core (the default), agent, code, admin, all, or names.",
)
@click.option("--code/--no-code", default=None, help="Add the code index's tools to those that a host has.")
@click.option(
    "--hooks/--no-hooks", default=None, help="Without hooks, the instructions tell the agent to ask for itself."
)
@click.option("--refresh", is_flag=True, help="Bring the connected hosts up to date, and connect no others.")
@click.option("--uninstall", "leaving", is_flag=True, help="Take Eunoe's entries out again. Memories stay.")
@output.json_option
def setup_command(
    names: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    show_status: bool,
    tools: str | None,
    code: bool | None,
    hooks: bool | None,
    refresh: bool,
    leaving: bool,
) -> None:
    """Connect coding agents to Eunoe.

    A named host gets tools, hooks, instructions and slash commands, without questions. With no name, Eunoe asks about
    each host that it finds. A host keeps its --tools, --code and --no-hooks until you say otherwise.
    """
    named = list({name: catalog.find(name) for name in names}.values())
    choices = {name: value for name, value in (("tools", tools), ("hooks", hooks)) if value is not None}
    if show_status + refresh + leaving > 1 or ((choices or code is not None) and (show_status or leaving)):
        raise Invalid("Those options cannot be combined. --status and --uninstall each stand alone.")
    if show_status:
        _show_status([host.name for host in named])
        return
    if tools is not None:
        tool_names(tools)
    if not (dry_run or leaving) and bytecode.is_wanted():
        if sys.stderr.isatty():
            output.note("Compiling, so that the first session starts quickly…")
        bytecode.write()
    if named:
        chosen = list(dict.fromkeys(map(connections.current, named)))
    elif leaving:
        chosen = _with_entries()
    elif refresh:
        chosen = connections.known()
    else:
        chosen = [connections.current(host) for host in HOSTS.values() if host.is_installed()]
    if refresh:
        chosen = [each for each in chosen if connections.is_recorded(each) and connections.is_connected(each)]
    if not chosen:
        nothing = "No host is connected." if refresh or leaving else "Found no coding agent on this machine."
        output.answer({"dry_run": dry_run, "hosts": []}, f"{nothing} `eunoe setup --help` lists the hosts to name.")
        return
    chosen = [replace(connection, **choices) for connection in chosen]
    if code is not None:
        chosen = [replace(each, tools=table.with_code(each.tools, code)) for each in chosen]
    if not (named or yes or dry_run or refresh):
        if output.wants_json() or not output.is_terminal():
            _say_what_to_run(chosen, leaving)
            return
        if not (chosen := _ask(chosen, leaving)):
            click.echo("Nothing was changed.")
            return
    outcomes = _work(chosen, leaving=leaving, dry_run=dry_run)
    text = _describe(outcomes, leaving=leaving, dry_run=dry_run, diffs=dry_run)
    if dry_run:
        text += "\n\nThis was a dry run. Nothing was changed."
    elif not leaving and any(outcome.changes for outcome in outcomes):
        text += "\n\nNew sessions will have Eunoe. `eunoe setup --status` shows when each host last called."
    output.answer({"dry_run": dry_run, "hosts": [_as_json(outcome, dry_run) for outcome in outcomes]}, text)
    if not (dry_run or leaving or refresh or output.wants_json()):
        _offer_the_past(interactive=not (named or yes) and output.is_terminal())
    _exit_on_errors(outcomes)


def _offer_the_past(*, interactive: bool) -> None:
    from eunoe.cli import history, importing, offering

    for offer in (importing.offer, history.offer, offering.offer):
        if said := offer(interactive):
            click.echo(f"\n{said}")


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would be run, and run nothing.")
@click.option(
    "--add", metavar="EXTRA,...", multiple=True, help="Only install extras: llm, assistant, browser or server."
)
@output.json_option
def update_command(dry_run: bool, add: tuple[str, ...]) -> None:
    """Upgrade Eunoe from where it was installed, or add an extra.

    The connected hosts are then brought up to date. Open sessions can stay open.
    """
    if add:
        _add(extras.parse(",".join(add)), dry_run)
        return
    upgrade = update.plan()
    if dry_run:
        commands = [shlex.join(command) for command in [*upgrade.commands, ["eunoe", "setup", "--refresh"]]]
        output.answer(upgrade, "\n  ".join(["Would run:", *commands]))
        return
    output.note(f"Updating from {upgrade.source}")
    for command in upgrade.commands:
        update.run(command)
    client.stop(home.locate())  # the next search starts one with the new code
    version = update.run([*update.EUNOE, "--version"]).split()[-1]
    hosts = update.execute([*update.EUNOE, "setup", "--refresh", *(["--json"] if output.wants_json() else [])])
    done = f"Updated Eunoe from {VERSION} to {version}." if version != VERSION else f"Reinstalled Eunoe {version}."
    data = {"source": upgrade.source, "from": VERSION, "to": version}
    data |= json.loads(hosts.stdout or "{}") if output.wants_json() else {}
    output.answer(data, f"{done}\n\n{hosts.stdout}".rstrip())
    if hosts.returncode:
        raise Unavailable("Not every host could be brought up to date. `eunoe setup --refresh` says why.")


def _add(names: list[str], dry_run: bool) -> None:
    command = update.adding(names)
    if not dry_run:
        output.note(f"Installing {', '.join(names)}")
        update.run(command)
    done = f"Would run:\n  {shlex.join(command)}" if dry_run else f"Installed {', '.join(names)}."
    output.answer({"dry_run": dry_run, "extras": names, "commands": [command]}, done)


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Remove it. Without this, only list what would go.")
@click.option("--memories", is_flag=True, help="Erase the memories too. This cannot be undone.")
@output.json_option
def uninstall_command(yes: bool, memories: bool) -> None:
    """Remove Eunoe from every host and from this machine.

    Memories stay unless you add --memories.
    """
    outcomes = _work(_with_entries(), leaving=True, dry_run=not yes)
    stuck = any(outcome.error for outcome in outcomes)  # then the program must stay, to finish the job later
    items, notes = ([], []) if yes and stuck else _leave(memories=memories, dry_run=not yes)
    listed = [f"  {item.kind:<9}  {files.short(item.path)}" for item in items]
    if not yes:
        notes.append(f"Nothing was changed. Run `eunoe uninstall --yes{' --memories' * memories}` to go ahead.")
    parts = [
        _describe(outcomes, leaving=True, dry_run=not yes),
        "\n".join([output.bold("Removed" if yes else "Would remove"), *listed]) if items else "",
        "Eunoe itself stays until every host can be left." if yes and stuck else "\n".join(notes),
    ]
    data = {"dry_run": not yes, "hosts": [_as_json(outcome) for outcome in outcomes], "items": items, "notes": notes}
    output.answer(data, "\n\n".join(filter(None, parts)) or "Eunoe is gone.")
    _exit_on_errors(outcomes)


def _leave(*, memories: bool, dry_run: bool) -> tuple[list[removal.Item], list[str]]:
    """Removes all but the hosts' entries. Returns what goes, and what is left for the user to do."""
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


def _with_entries() -> list[Connection]:
    """The hosts that hold anything of Eunoe's that no other connected host accounts for."""
    known = connections.known()
    connected = list(filter(connections.is_connected, known))
    leftovers = _work([each for each in known if each not in connected], leaving=True, dry_run=True)
    return connected + [outcome.connection for outcome in leftovers if outcome.changes or outcome.error]


def _work(chosen: list[Connection], *, leaving: bool, dry_run: bool) -> list[_Outcome]:
    """One host's trouble does not hold up the others."""
    staying = connections.staying(chosen) if leaving else []
    outcomes = []
    for connection in chosen:
        try:
            renewed = not leaving and connections.is_connected(connection)
            if leaving:
                plan = connections.disconnect(connection, staying)
            else:
                plan = connections.connect(connection, tool_names(connection.tools))
            if not dry_run:
                connections.carry_out(plan)
            outcomes.append(_Outcome(connection, plan.changes, connections.todo(plan), renewed=renewed))
        except (EunoeError, OSError) as error:
            outcomes.append(_Outcome(connection, error=error))
    return outcomes


def _say_what_to_run(chosen: list[Connection], leaving: bool) -> None:
    command = "eunoe setup --uninstall" if leaving else "eunoe setup"
    titles = ", ".join(map(_title, chosen))
    output.answer(
        {"dry_run": True, "hosts": [], "found": [connection.host for connection in chosen]},
        f"Found {titles}. Nothing was changed, because there is no terminal to ask on.\n"
        f"Run `{command} --yes` for all of them, or name one: `{command} {chosen[0].host}`.",
    )


def _ask(chosen: list[Connection], leaving: bool) -> list[Connection]:
    click.echo(f"Found {', '.join(map(_title, chosen))}.\n")
    agreed = []
    for outcome in _work(chosen, leaving=leaving, dry_run=True):
        if outcome.changes:
            paths = dict.fromkeys(files.short(change.path) for change in outcome.changes)
            click.echo(output.dim(click.wrap_text(f"Would change {', '.join(paths)}", subsequent_indent="  ")))
            question = f"{'Disconnect' if leaving else 'Connect'} {output.bold(_title(outcome.connection))}?"
            wanted = click.confirm(question, default=not leaving)
            click.echo()
            if not wanted:
                continue
        agreed.append(outcome.connection)
    return agreed


def _title(connection: Connection) -> str:
    return HOSTS[connection.host].title + (f" in {files.short(connection.moved)}" if connection.moved else "")


def _describe(outcomes: list[_Outcome], *, leaving: bool, dry_run: bool, diffs: bool = False) -> str:
    parts = []
    for connection, changes, todo, error, renewed in outcomes:
        verb = "disconnected" if leaving else "updated" if renewed else "connected"
        unchanged = "not connected, nothing to take out" if leaving else "already connected and up to date"
        state = "left as it is" if error else unchanged if not changes else f"would be {verb}" if dry_run else verb
        lines = [f"{output.bold(_title(connection))}: {state}"]
        width = max((len(files.short(change.path)) for change in changes), default=0)
        for change in changes:
            action = change.action if dry_run else change.action + "d"
            lines.append(f"  {action:<7}  {files.short(change.path):<{width}}  {output.dim(', '.join(change.what))}")
        lines += [f"  {output.warn('To do:')} {note}" for note in todo]
        for change in changes if diffs else ():
            diff = display.lines(change.diff()).split("\n")
            lines += ["", *(click.style(line, fg=_DIFF_COLOURS.get(line[:1])) for line in diff)]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _as_json(outcome: _Outcome, diffs: bool = False) -> dict[str, Any]:
    changes = [
        {"path": change.path, "action": change.action, "what": change.what} | ({"diff": change.diff()} if diffs else {})
        for change in outcome.changes
    ]
    return {
        "host": outcome.connection.host,
        "changes": changes,
        "todo": outcome.todo,
        "error": outcome.error and str(outcome.error),
    }


def _exit_on_errors(outcomes: list[_Outcome]) -> None:
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        kind = Invalid if all(isinstance(error, Invalid) for error in errors) else Unavailable
        raise kind("\n".join(map(str, errors)))


def _show_status(names: list[str]) -> None:
    statuses = [each for each in status.survey(tool_names) if each.host in names or not names]
    shown = [each for each in statuses if names or each.state != "not found" or each.last_hook_at or each.last_mcp_at]

    def when(moment: float | None, expected: bool) -> str:
        return clock.ago(moment) if moment else "never" if expected else ""

    rows = [
        (
            _title(Connection(each.host, each.folder)),
            each.state,
            each.tools or "",
            ("yes" if each.hooks else "no") if each.connected else "",
            when(each.last_hook_at, each.hooks),
            when(each.last_mcp_at, each.connected),
        )
        for each in shown
    ]
    missing = ", ".join(each.title for each in statuses if each not in shown)
    parts = [
        output.table(("Host", "State", "Tools", "Hooks", "Last hook", "Last MCP"), rows) if rows else "",
        "\n".join(f"{output.warn(each.title + ':')} {note}" for each in shown for note in each.todo),
        output.dim(click.wrap_text(f"Not found: {missing}.", 100)) if missing else "",
    ]
    output.answer({"hosts": statuses}, "\n\n".join(filter(None, parts)))
