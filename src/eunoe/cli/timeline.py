"""`eunoe timeline`: list what was saved around a memory."""

import click

from eunoe.api import lookup
from eunoe.cli.common import options, output, views


@click.command(cls=output.JsonCommand)
@click.option("--before", type=click.IntRange(0, 1000), default=5, show_default=True, metavar="N")
@click.option("--after", type=click.IntRange(0, 1000), default=5, show_default=True, metavar="N")
@options.one_memory
def timeline_command(id: int, before: int, after: int) -> None:
    """Show what was saved around a memory."""
    found = lookup.timeline(options.here(), id, before, after)
    in_order = [*found.before, found.focus, *found.after]
    lines = [f"{'→' if each.id == id else ' '} {views.heading(each)}" for each in in_order]
    around = {side: list(map(views.summary_json, getattr(found, side))) for side in ("before", "after")}
    output.answer(around | {"focus": views.memory_json(found.focus)}, "\n".join(lines))
