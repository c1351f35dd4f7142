"""`eunoe ingest`: save the decisions and lessons that a text marks."""

import os
import sys

import click

from eunoe.api import ingest
from eunoe.cli.common import options, output
from eunoe.memories import scratch
from eunoe.text import display

_NOTHING = (
    'Nothing in it is marked for keeping. Lines that start "decision:", "lesson learned:" or "we decided" are.\n'
    "`eunoe save` keeps a text whole, and `eunoe import` a folder of notes."
)


@click.command(cls=options.FreeTextCommand)
@click.argument("source", metavar="TEXT|FILE")
@click.option("--dry-run", is_flag=True, help="Say what would be kept.")
@options.in_project
def ingest_command(source: str, dry_run: bool) -> None:
    """Keep the decisions and lessons that a text or a file marks. With -, it is read from standard input."""
    here = options.here(may_be_new=True)
    if source == "-":
        found = ingest.ingest_document(here, sys.stdin.read(ingest.MAX_CHARACTERS + 1), dry_run=dry_run)
    elif os.path.lexists(source) or (len(source.split()) == 1 and source.isascii()):
        found = ingest.ingest_document(here, ingest.read_file(source), dry_run=dry_run)
    else:
        found = ingest.ingest(here, source, dry_run=dry_run)
    heading = f"{'Would keep' if dry_run else 'Kept'} {display.count(len(found.kept), 'memory')}:"
    lines = [heading] if found.kept else []
    for each in found.kept:
        number = output.bold(f"#{each.id} ") if each.id else ""
        lines.append(f"  {number}{display.line(each.title)}  {output.dim(each.type)}")
    lines += [output.dim(f"Already known: {display.line(title)}") for title in found.known]
    if found.kept and here.lacks_project:
        lines.append(output.warn(scratch.NOTE))
    output.answer(found, "\n".join(lines) or _NOTHING)
