"""`eunoe ingest`: save the decisions and lessons that a text marks."""

import os
import sys

import click

from eunoe.api import ingest
from eunoe.cli.common import options, output
from eunoe.errors import Invalid, NotFound
from eunoe.memories import scratch
from eunoe.system import home
from eunoe.text import display

_NOTHING = (
    'Nothing in it is marked for keeping. Lines that start "decision:", "lesson learned:" or "we decided" are.\n'
    "`eunoe save` keeps a text whole, and `eunoe import` a folder of notes."
)


@click.command(cls=options.FreeTextCommand)
@click.argument("source", metavar="TEXT|FILE")
@click.option("--dry-run", is_flag=True, help="Say what would be kept.")
@options.common
def ingest_command(source: str, dry_run: bool) -> None:
    """Keep the decisions and lessons that a text or a file marks. With -, it is read from standard input."""
    here = options.here(may_be_new=True)
    if source == "-" or os.path.lexists(source):
        here.origin = "import"  # the user may not have written it, so it cannot become their own rule
    found = ingest.ingest(here, _read_source(source), dry_run=dry_run)
    heading = f"{'Would keep' if dry_run else 'Kept'} {display.count(len(found.kept), 'memory')}:"
    lines = [heading] if found.kept else []
    for each in found.kept:
        number = output.bold(f"#{each.id} ") if each.id else ""
        lines.append(f"  {number}{display.line(each.title)}  {output.dim(each.type)}")
    lines += [output.dim(f"Already known: {display.line(title)}") for title in found.known]
    if found.kept and here.lacks_project:
        lines.append(output.warn(scratch.NOTE))
    output.answer(found, "\n".join(lines) or _NOTHING)


def _read_source(source: str) -> str:
    """Return the text of standard input or of a file, or else the argument itself."""
    if source == "-":
        return sys.stdin.read(ingest.MAX_CHARACTERS + 1)
    if os.path.isfile(source):
        if os.path.getsize(source) > 4 * ingest.MAX_CHARACTERS:
            raise Invalid(f"{source} has more than the limit of {ingest.MAX_CHARACTERS:,} characters. Split it.")
        if "\0" in (text := home.read(source)):
            raise Invalid(f"{source} is not text in UTF-8. Save it as that, and try again.")
        return text
    if os.path.isdir(source):
        raise Invalid(f"{source} is a folder. Name a file, or use `eunoe import` for a folder of notes.")
    if os.path.exists(source):
        raise Invalid(f"{source} is not a plain file. To read a pipe, give it to `eunoe ingest -`.")
    if len(source.split()) == 1 and source.isascii():
        raise NotFound(f"There is no file {source[:200]!r}.")
    return source
