"""`eunoe context`: print the briefing that an agent would get."""

import click

from eunoe import settings
from eunoe.cli.common import options, output
from eunoe.hooks import briefing
from eunoe.memories import render
from eunoe.settings import opt_out
from eunoe.text import display


@click.command(cls=output.JsonCommand)
@click.option("--size", type=click.Choice(settings.CHOICES["briefing"]), help="Instead of the `briefing` setting.")
@options.everywhere
def context_command(size: str | None) -> None:
    """Show the briefing that an agent would get here."""
    here = options.here()
    injection = briefing.preview(here, size, options.only())
    if reason := opt_out.off_reason(here.home, here.place.folder):
        output.note(f"Eunoe is off here ({display.line(reason)}), so no agent is told this.")
    text = render.block(injection.lines)
    ids = [shown.memory_id for shown in injection.memories]
    output.answer({"project": here.name, "context": text, "bytes": len(text.encode()), "ids": ids}, text)
