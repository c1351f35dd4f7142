"""`eunoe sync`."""

import os
from typing import TYPE_CHECKING

import click

from eunoe import clock, home, locks
from eunoe.cli import options, output, views
from eunoe.errors import Invalid
from eunoe.memories.workspace import Workspace
from eunoe.store.schedule import SYNC_LOCK
from eunoe.text import display

if TYPE_CHECKING:
    from eunoe.sync.cycle import Synced
    from eunoe.sync.remotes import Choice
    from eunoe.sync.status import Status

_GITHUB_NAME = "eunoe-memories"
_IS_OFF = "Sync is off. `eunoe sync init REMOTE` turns it on."

_leave_out = click.option(
    "--leave-out", multiple=True, metavar="PROJECT", help="Nothing of it leaves. Give its name or its folder."
)
_prompts = click.option("--prompts/--no-prompts", default=None, help="Carry prompts too.")
_history = click.option("--history/--no-history", default=None, help="Carry the history of conversations too.")
_background = click.option("--background/--manual", default=None, help="Sync by itself, or only when told to.")


@click.group(invoke_without_command=True)
@output.json_option
@click.pass_context
def sync_command(context: click.Context) -> None:
    """Keep your machines' memories the same, through a git remote."""
    if context.invoked_subcommand not in ("status", "undo") and locks.is_held(os.path.join(home.locate(), SYNC_LOCK)):
        output.note("Another process is syncing. This waits for it.")
    if not context.invoked_subcommand:
        _run(options.here())


@sync_command.command()
@click.argument("remote", required=False)
@click.option(
    "--github", is_flag=True, help=f"Use or make a private repository with gh. REMOTE is its name ({_GITHUB_NAME})."
)
@_leave_out
@_prompts
@_history
@_background
@click.option("--dry-run", is_flag=True, help="Only list what would leave.")
@options.yes
@output.json_option
def init(
    remote: str | None, github: bool, leave_out: tuple[str, ...], dry_run: bool, yes: bool, **switches: bool | None
) -> None:
    """Join REMOTE, a git repository that only you can read, and sync once."""
    from eunoe.sync import git_command, remotes, status

    if not (remote or github):
        raise Invalid("Name a git remote, as in `eunoe sync init git@github.com:you/memories.git`, or give --github.")
    here, name = options.here(), remote or _GITHUB_NAME
    url = "" if github else remotes.address(name)
    where = f"the private repository {display.line(name)} on GitHub" if github else git_command.shown(url)
    choice = _changed(remotes.leaving_out(here.db, remotes.last_chosen(here.home), leave_out), switches)
    if dry_run:
        output.answer({"leaving": status.shares(here.db, choice)}, _preview(here, choice, where))
        return
    click.echo(_preview(here, choice, where), err=output.wants_json())
    if not yes and options.can_ask():
        choice = _asked(here, choice)
    choice = _changed(choice, {"url": remotes.on_github(name) if github else url})
    remotes.choose(here.home, choice, check=True)
    then = "From now on it syncs by itself." if choice.background else "`eunoe sync` syncs again."
    _run(here, {"remote": git_command.shown(choice.url), "leaving": status.shares(here.db, choice)}, then)


@sync_command.command()
@output.json_option
def push() -> None:
    """Send this machine's changes."""
    _run(options.here(), pull=False)


@sync_command.command()
@output.json_option
def pull() -> None:
    """Take in the other machines' changes."""
    _run(options.here(), push=False)


@sync_command.command("status")
@output.json_option
def show_status() -> None:
    """Show how sync stands, without asking the remote."""
    from eunoe.sync import status

    found = status.status(options.here().db)
    output.answer(found, _described(found))


@sync_command.command()
@_leave_out
@click.option("--include", multiple=True, metavar="PROJECT", help="Stop leaving this project out.")
@_prompts
@_history
@_background
@output.json_option
def config(leave_out: tuple[str, ...], include: tuple[str, ...], **switches: bool | None) -> None:
    """Change what leaves this machine, and when."""
    from eunoe.sync import remotes, status

    here = options.here()
    remotes.choose(
        here.home, _changed(remotes.leaving_out(here.db, remotes.require(here.home), leave_out, include), switches)
    )
    found = status.status(here.db)
    is_narrower = leave_out or False in (switches["prompts"], switches["history"])
    output.answer(found, _described(found) + "\nWhat has left before stays on the remote." * bool(is_narrower))


@sync_command.command()
@output.json_option
def off() -> None:
    """Stop syncing. This machine's memories and the remote stay as they are."""
    from eunoe.sync import remotes

    remotes.leave(options.here().db)
    output.answer({"on": False}, _IS_OFF)


@sync_command.command()
@click.argument("id", type=options.NUMBER)
@options.common
def undo(id: int) -> None:
    """Take back what a teammate did to one of your memories."""
    from eunoe.sync import teammates

    memory = teammates.undo(options.here(), id)
    output.answer(views.data(memory), views.heading(memory))


def _changed(choice: "Choice", fields: "dict[str, bool | None] | dict[str, str]") -> "Choice":
    from msgspec.structs import replace

    return replace(choice, **{name: value for name, value in fields.items() if value is not None})


def _asked(here: Workspace, choice: "Choice") -> "Choice":
    from eunoe.sync import remotes

    while typed := click.prompt("Projects to leave out (Enter for no more)", "", show_default=False, err=True):
        try:
            choice = remotes.leaving_out(here.db, choice, typed.replace(",", " ").split())
        except Invalid as error:
            output.note(display.line(str(error)))
    click.confirm("Start syncing?", default=True, abort=True, err=True)
    return choice


def _preview(here: Workspace, choice: "Choice", where: str) -> str:
    from eunoe.sync import status

    rows = [
        (each.project or "(global and personal)", f"{each.memories:,}", each.files, "left out" * each.left_out)
        for each in status.shares(here.db, choice)
    ]
    talk = {"Prompts": choice.prompts, "Conversation history": choice.history}
    return "\n".join(
        [
            f"This goes to {where}, with earlier versions, deleted memories and whatever is saved later:\n",
            output.table(("Project", "Memories", "Files", ""), rows),
            "\n" + " ".join(f"{name}: {'sent too' if is_sent else 'kept here'}." for name, is_sent in talk.items()),
            output.warn("It is not encrypted: whoever can read the remote can read all of it.") + "\n",
        ]
    )


def _run(here: Workspace, more: dict[str, object] | None = None, then: str = "", **ways: bool) -> None:
    from eunoe.actions.erase import numbers
    from eunoe.sync import remotes

    with output.progress() as progress:
        done = remotes.sync(here, progress, **ways)
    moved = f"Received {display.count(done.received, 'change')} and sent {done.sent:,}."
    lines = [f"{moved if done.received or done.sent else 'Nothing new.'} {then}".strip()]
    if done.conflicts:
        lines.append(
            f"Two machines edited the same memory, and both texts are kept: see {numbers(done.conflicts)}. "
            "Your agent will be asked which holds; `eunoe conflicts list` shows the pairs."
        )
    lines += map(output.warn, [*troubles(done, " `eunoe sync status` says why."), *map(display.line, done.notes)])
    output.answer(done._asdict() | (more or {}), "\n".join(lines))


def troubles(found: "Synced | Status", step: str) -> list[str]:
    return [
        *[f"Waiting for `eunoe update`: {display.count(found.too_new, 'record')} from a newer Eunoe."]
        * bool(found.too_new),
        *[f"Set aside: {display.count(found.set_aside, 'record')} that could not be used.{step}"]
        * bool(found.set_aside),
    ]


def _described(found: "Status") -> str:
    if not found.on:
        return _IS_OFF
    facts = {
        "Remote": found.remote,
        "Last sync": f"{clock.ago(found.synced_at) if found.synced_at else 'never'}"
        + ("; runs by itself" if found.background else "; runs only when told to"),
        "Unsent": display.count(found.unsent, "change"),
        "Carries": ", ".join(["memories", "memory files", *["prompts"] * found.prompts, *["history"] * found.history]),
        "Left out": ", ".join(found.left_out) or "no project",
    }
    lines = [f"{output.dim(name.ljust(10))} {display.line(str(value))}" for name, value in facts.items()]
    if failure := found.failure:
        lines.append(output.warn(f"Failed {clock.ago(failure.failed_at)}: {display.line(failure.cause)}"))
    lines += map(output.warn, troubles(found, ""))
    return "\n".join([*lines, *(f"    {display.line(f'{source}: {cause}')}" for source, cause in found.examples)])
