"""`eunoe recent`: list the latest memories."""

import click

from eunoe.api import lookup
from eunoe.cli.common import options, output, views
from eunoe.memories import browse


@click.command(cls=output.JsonCommand)
@options.limit(20)
@click.option("--pinned", is_flag=True, help="Only pinned memories.")
@click.option("--deleted", is_flag=True, help="Deleted memories instead.")
@options.filtered
def recent_command(limit: int, pinned: bool, deleted: bool) -> None:
    """List the latest memories."""
    here, only = options.here(), options.only()
    page = browse.deleted(here, limit, only) if deleted else lookup.recent(here, limit, only, pinned=pinned)
    views.answer_page(page, f"No such memories in {'any project' if only.all_projects else here.name}.")
