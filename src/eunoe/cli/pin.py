"""`eunoe pin` and `eunoe unpin`: keep a memory in every briefing, or stop that."""

import click

from eunoe.api import curate
from eunoe.cli.common import options, output, views


@click.command(cls=output.JsonCommand)
@options.one_memory
def pin_command(id: int) -> None:
    """Put a memory at the top of every briefing."""
    views.answer_memory(curate.pin(options.here(), id), "Pinned")


@click.command(cls=output.JsonCommand)
@options.one_memory
def unpin_command(id: int) -> None:
    """Take a memory's pin off."""
    views.answer_memory(curate.pin(options.here(), id, False), "Unpinned")
