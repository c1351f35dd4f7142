"""`eunoe edit`: change one memory."""

import sys

import click

from eunoe.api import save
from eunoe.cli.common import options
from eunoe.cli.save import answer_saved
from eunoe.memories import read


@click.command()
@click.argument("id", type=options.NUMBER)
@click.option("--title")
@click.option("--content", help="The new text, or - for standard input.")
@click.option("--replace", nargs=2, metavar="OLD NEW", help="Change a piece that occurs exactly once.")
@options.labels
@click.option("--move-to", metavar="PROJECT", help="Give it to another project.")
@options.common
def edit_command(
    id: int,
    title: str | None,
    content: str | None,
    replace: tuple[str, str] | None,
    type: str | None,
    scope: str | None,
    topic: str | None,
    move_to: str | None,
) -> None:
    """Change a memory. With no option, it opens in your editor."""
    here = options.here()
    labels = {"type": type, "scope": scope, "topic_key": topic, "project": move_to}
    if sys.stdin.isatty() and all(each is None for each in (title, content, replace, *labels.values())):
        memory = read.get(here, id)
        before = f"{memory.title}\n\n{memory.content}\n"
        title, _, content = (click.edit(before, extension=".md") or before).strip().partition("\n")
    content = content and options.text_or_stdin(content)
    answer_saved(save.edit(here, id, title=title, content=content, replace=replace, guard=None, **labels))
