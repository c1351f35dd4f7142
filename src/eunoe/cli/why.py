"""`eunoe why`: list the memories that cite a path or a symbol."""

import click

from eunoe.api import lookup
from eunoe.cli.common import options, output, views
from eunoe.memories import render
from eunoe.text import display


@click.command(cls=output.JsonCommand)
@click.argument("target", metavar="PATH|SYMBOL")
@options.limit(10)
@options.in_project
def why_command(target: str, limit: int) -> None:
    """Show what is known about a file, a folder or a symbol."""
    page = lookup.why(options.here(), target, limit)
    parts = [f"{views.heading(each)}\n{views.indented(render.excerpt(each, [target], 300))}" for each in page.memories]
    nothing = f"No memory cites {display.line(target, 200)}. `eunoe search` finds those that only speak of it."
    listed = [views.memory_json(memory) for memory in page.memories]
    text = "\n\n".join(parts + views.omitted_note(page.omitted))
    output.answer({"memories": listed, "omitted": page.omitted}, text or nothing)
