"""`eunoe import`: bring in other tools' memories."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from eunoe.api import access
from eunoe.cli.common import options, output
from eunoe.memories import kinds, scratch
from eunoe.setup import other_memory_tools
from eunoe.setup.other_memory_tools import OtherTool
from eunoe.store.database import STORE
from eunoe.system import disk
from eunoe.text import display
from eunoe.transfer.importers import discovery, pipeline
from eunoe.transfer.importers.discovery import FoundStore
from eunoe.transfer.importers.pipeline import ImportReport
from eunoe.transfer.importers.source import Remark

_MAX_PROJECTS = 30


@click.command(cls=output.JsonCommand)
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the source and count, but store nothing.")
@options.in_project
def import_command(path: Path | None, dry_run: bool) -> None:
    """Bring in memories from another tool or a file.

    PATH is a store of Engram, Leteo, claude-mem, Memento, basic-memory or the MCP memory server; an agent's own memory
    folder; Markdown notes; JSON Lines of {"title", "content"}; or Eunoe's export. It is only read, and importing it
    again adds only what is new. With no PATH, the stores on this machine are listed.
    """
    if path:
        done = run_import(path, options.project(), apply=not dry_run)
        output.answer(done, describe(done))
        return
    stores, connected = find_stores()
    nothing = "Found no other tool's memories on this machine. `eunoe import PATH` reads a file or a folder."
    text = output.paragraphs(format_stores(stores) or nothing, format_advice(connected))
    output.answer({"stores": stores, "rivals": connected}, text)


def run_import(path: Path, into: str | None, *, apply: bool) -> ImportReport:
    """Import a path, or without `apply` only count. On a terminal, ask first if memories would become personal."""
    here = options.here(may_be_new=True)
    if apply and here.lacks_project and options.can_ask():
        with output.progress() as progress:
            count = pipeline.run_import(here, path, progress, apply=False).made_personal
        if count:
            options.confirm(
                f"This folder is not a project, so {display.count(count, 'memory')} would be personal, which every "
                "project sees. To keep them to one, import in its folder or add --project NAME. Go on?"
            )
    with output.progress() as progress:
        return pipeline.run_import(here, path, progress, into=into, apply=apply)


def find_stores() -> tuple[list[FoundStore], list[OtherTool]]:
    """Return other tools' stores on this machine, counted by a dry run, and the memory tools still in hosts."""
    connected = other_memory_tools.find()
    if not (stores := discovery.candidates(each.graph for each in connected if each.graph)):
        return [], connected
    with ExitStack() as stack:
        if os.path.exists(os.path.join(disk.locate_home(), STORE)):
            here = options.here(may_be_new=True)
        else:  # listing must not create a store
            here = stack.enter_context(access.open(home=stack.enter_context(TemporaryDirectory())))
        return discovery.count_memories(here, stores, stack.enter_context(output.progress())), connected


def format_stores(stores: list[FoundStore]) -> str:
    readable = [each for each in stores if not each.problem]
    rows = [(each.name, f"{each.new:,}", f"{each.imported:,}", _command(each.path)) for each in readable]
    table = output.table(("Found", "New", "Imported", "To import"), rows) if rows else ""
    problems = [output.warn(display.line(f"{each.name}: {each.problem}")) for each in stores if each.problem]
    return output.lines(table, *problems)


def _command(path: str) -> str:
    if os.name == "nt":
        return f'eunoe import "{path}"'
    short = display.short_path(path)
    return f"eunoe import {'~/' + shlex.quote(short[2:]) if short != path else shlex.quote(path)}"


def format_advice(connected: list[OtherTool]) -> str:
    lines = [display.line(f"{each.tool} in {each.host}: {each.step}.") for each in connected]
    heading = "Another memory tool is still connected, so agents may save there instead. Once you have imported:"
    return "\n  ".join([heading, *lines]) if lines else ""


def describe(done: ImportReport) -> str:
    verb = "Imported" if done.applied else "Would import"
    into = f" into {done.projects[0].name or 'every project'}" if len(done.projects) == 1 else ""
    lines = [f"{verb} {display.count(done.added, 'memory')} from {done.format}{into}."]
    if not done.added:
        lines = [f"There are no new memories from {done.format}."]
    others = {"deleted memory": done.deleted, "earlier version": done.versions, "link": done.relations}
    others |= {"session": done.sessions, "prompt": done.prompts, "memory file": done.files}
    if named := [display.count(number, noun) for noun, number in others.items() if number]:
        lines.append(f"{'Also' if done.added else 'New:'} {output.enumeration(named)}.")
    if done.made_personal:
        lines.append(output.warn(f"{scratch.NOTE} To move one: eunoe edit ID --move-to PROJECT"))
    if done.updated:
        lines.append(f"{'Updated' if done.applied else 'Would update'} {done.updated:,} that the source has changed.")
    if done.already_there:
        lines.append(f"{done.already_there:,} {'was' if done.already_there == 1 else 'were'} here already.")
    if done.elsewhere:
        lines.append(f"They went into {', '.join(done.elsewhere)}. `eunoe projects consolidate` can bring them here.")
    erased = [Remark("You have erased the memory.", done.erased_before, [])] if done.erased_before else []
    notes = []
    if done.unknown_types:
        notes.append(f"Types read as {kinds.DEFAULT_TYPE}: {', '.join(done.unknown_types)}.")
    if done.unread:
        notes.append(f"Fields that Eunoe has no place for: {', '.join(done.unread)}.")
    remarks = _remarks("Left out", erased + done.left_out), _remarks("Adjusted", done.adjusted)
    return output.paragraphs("\n".join(lines), _projects(done), *remarks, "\n".join(notes))


def _projects(done: ImportReport) -> str:
    if len(done.projects) < 2 and all(each.joined for each in done.projects):
        return ""
    rows = []
    for each in done.projects[:_MAX_PROJECTS]:
        step = "" if each.joined else f"eunoe projects use {shlex.quote(str(each.name))}"
        rows.append((each.name or "(every project)", f"{each.added:,}", step))
    unjoined = not all(each.joined for each in done.projects)
    lines = [output.table(("Project", "Memories", "To join it, run in its folder" if unjoined else ""), rows)]
    if more := done.projects[_MAX_PROJECTS:]:
        lines.append(f"… and {len(more):,} more, which --json lists.")
    if unjoined:
        lines.append("A repository of the same name joins its project by itself.")
    return "\n".join(lines)


def _remarks(heading: str, remarks: list[Remark]) -> str:
    width = max((len(f"{each.rows:,}") for each in remarks), default=0)
    lines = []
    for reason, rows, examples in remarks:
        lines.append(f"  {rows:>{width},}  {reason}")
        if examples:
            lines.append(output.dim(f"{'':{width + 4}}{'; '.join(examples)}{'; …' if rows > len(examples) else ''}"))
    return "\n".join([f"{heading}:", *lines]) if lines else ""
