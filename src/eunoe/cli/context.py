"""`eunoe context`: print the briefing that an agent would get."""

import click

from eunoe import settings, switch
from eunoe.briefing import directions, entries, opening
from eunoe.cli import options, output
from eunoe.text import display


@click.command()
@click.option("--size", type=click.Choice(settings.CHOICES["briefing"]), help="Instead of the `briefing` setting.")
@options.everywhere
def context_command(size: str | None) -> None:
    """Show the briefing that an agent would get here."""
    here = options.here()
    here.origin = "agent"
    here.db.restrict_to_coding_agent()
    first = opening.protocol_for(here).then(directions.for_briefing(here))
    injection = opening.compose(here, opening.SIZES[size or here.settings.briefing], first, options.only())
    if reason := switch.off_by(here.home, here.place.folder):
        output.note(f"Eunoe is off here ({display.line(reason)}), so no agent is told this.")
    text = entries.block(injection.lines)
    ids = [shown.memory_id for shown in injection.sightings]
    output.answer({"project": here.name, "context": text, "bytes": len(text.encode()), "ids": ids}, text)
