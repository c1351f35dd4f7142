"""`eunoe timeline`: list what was saved around a memory."""

import click

from eunoe.api import check
from eunoe.cli.common import options, output, views


@click.command()
@click.argument("id", type=options.NUMBER)
@click.option("--before", type=click.IntRange(0, 1000), default=5, show_default=True, metavar="N")
@click.option("--after", type=click.IntRange(0, 1000), default=5, show_default=True, metavar="N")
@options.common
def timeline_command(id: int, before: int, after: int) -> None:
    """Show what was saved around a memory."""
    found = check.timeline(options.here(), id, before, after)
    lines = [
        f"{'→' if each.id == id else ' '} {views.heading(each)}" for each in [*found.before, found.focus, *found.after]
    ]
    around = {
        side: [views.memory_json(each, content=False) for each in getattr(found, side)] for side in ("before", "after")
    }
    output.answer(around | {"focus": views.memory_json(found.focus)}, "\n".join(lines))
