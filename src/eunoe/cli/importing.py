"""`eunoe import`."""

from pathlib import Path

import click

from eunoe.cli import options, output
from eunoe.errors import Invalid
from eunoe.importers import jsonl, loading
from eunoe.memories import kinds
from eunoe.text import display


@click.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the file and count, but store nothing.")
@options.common
def import_command(path: Path, dry_run: bool) -> None:
    """Import memories from JSON Lines. Importing again adds nothing."""
    if not path.is_file():
        raise Invalid("An import reads its file twice, which a pipe does not allow. Save it to a file first.")
    with output.progress() as progress:
        done = loading.load(options.here(may_be_new=True), lambda: jsonl.read(path), progress, apply=not dry_run)
    text = f"{'Would import' if dry_run else 'Imported'} {display.count(done.added, 'memory')} into {done.project}."
    text += f" {done.already_there:,} had been imported before." * bool(done.already_there)
    if done.elsewhere:
        text += f"\nThey went into {', '.join(done.elsewhere)}. `eunoe projects consolidate` can bring them here."
    text += f" Left out {done.erased_before:,} that you have erased." * bool(done.erased_before)
    if done.unknown_types:
        text += f"\nThese types are not Eunoe's, and are read as {kinds.DEFAULT_TYPE}: {', '.join(done.unknown_types)}."
    output.answer(done, text)
