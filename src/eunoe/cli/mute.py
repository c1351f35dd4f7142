"""`eunoe mute` and `eunoe unmute`: stop offering a memory unasked, or offer it again."""

import click

from eunoe.api import curate
from eunoe.cli.common import options, output, views


@click.command(cls=output.JsonCommand)
@options.one_memory
def mute_command(id: int) -> None:
    """Stop offering a memory to agents unasked. A search still finds it."""
    memory = curate.mute(options.here(), id)
    advice = f"Its pin keeps it in the briefing: `eunoe unpin {id}`." if memory.pinned else ""
    views.answer_memory(memory, "Muted", advice)


@click.command(cls=output.JsonCommand)
@options.one_memory
def unmute_command(id: int) -> None:
    """Offer a muted memory again."""
    views.answer_memory(curate.mute(options.here(), id, False), "Unmuted")
