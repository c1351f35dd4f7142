"""`eunoe consolidate`: replace several memories with one."""

import click

from eunoe.api import save
from eunoe.cli.common import options, output, views
from eunoe.cli.save import answer_saved
from eunoe.memories import write
from eunoe.text import display


@click.command()
@click.argument("ids", type=options.NUMBER, nargs=-1, required=True)
@click.option("--title", required=True)
@click.option("--content", required=True, help="The text, or - for standard input.")
@options.labels
@options.apply
@options.common
def consolidate_command(
    ids: tuple[int, ...], title: str, content: str, type: str | None, scope: str | None, topic: str | None, apply: bool
) -> None:
    """Replace several memories with one."""
    here, content = options.here(), options.text_or_stdin(content)
    if apply:
        answer_saved(save.consolidate(here, ids, title, content, type=type, scope=scope, topic_key=topic))
        return
    draft, sources = write.draft(title, content, type, scope, topic), save.consolidation_sources(here, ids)
    lines = [f'"{display.line(draft.title)}" would replace:', *map(views.heading, sources), output.PREVIEW]
    listed = [views.memory_json(source, content=False) for source in sources]
    output.answer({"applied": False, "title": draft.title, "sources": listed}, "\n".join(lines))
