"""`eunoe export`: write memories out in one of several formats."""

import sys
from pathlib import Path

import click

from eunoe.cli.common import options, output
from eunoe.system.progress import no_progress
from eunoe.text import display
from eunoe.transfer.exporters import exporter
from eunoe.transfer.exporters.exporter import ExportResult

_MAX_NAMED = 10
_FORMATS = click.Choice(exporter.FORMATS, case_sensitive=False)


@click.command(cls=output.JsonCommand)
@click.argument("path", type=click.Path(allow_dash=True))
@click.option("--format", type=_FORMATS, help="In place of the one that PATH chooses.")
@click.option("--force", is_flag=True, help="Replace a file that exists.")
@options.filtered
def export_command(path: str, format: str | None, force: bool) -> None:
    """Write memories out, for another machine, another tool, or reading.

    \b
    PATH chooses the format:
      NAME.json   json      memories without loss; `eunoe import` reads it back
      a folder    obsidian  a note for each memory, updated in place
      NAME.md     markdown  one document
      NAME.jsonl  graph     the MCP memory server's file
      -           json, or --format, on standard output
    """
    here, only = options.here(), options.only()
    if path == "-":
        exporter.export(here, sys.stdout, no_progress, format=format, only=only)
        return
    with output.progress() as progress:
        done = exporter.export(here, Path(path), progress, format=format, only=only, replace=force)
    output.answer(done, _describe(done))


def _describe(done: ExportResult) -> str:
    path = display.line(display.short_path(str(done.path)))
    lines = [f"Exported {display.count(done.memories, 'memory')} to {path} ({done.format})."]
    if notes := done.notes:
        lines.append(f"Notes: {notes.created:,} new, {notes.updated:,} updated, {notes.removed:,} removed.")
        if notes.edited:
            lines.append("You have written in these, so they stay as they are. Delete one to have it written afresh:")
            lines += [f"  {display.line(name)}" for name in notes.edited[:_MAX_NAMED]]
            if more := notes.edited[_MAX_NAMED:]:
                lines.append(f"  … and {len(more):,} more")
    if done.in_other_projects:
        lines.append(f"Other projects hold {done.in_other_projects:,} more. --all-projects takes them too.")
    return "\n".join(lines)
