"""`eunoe review`: list the memories that need review, or confirm one."""

import click

from eunoe.api import check, curate
from eunoe.cli.common import options, output, views
from eunoe.system import clock


@click.command(cls=output.JsonCommand)
@click.argument("id", type=options.NUMBER, required=False)
@options.limit(20)
@options.everywhere
def review_command(id: int | None, limit: int) -> None:
    """List memories that have drifted or are due for review, or mark ID as still true."""
    here = options.here()
    if id is None:
        page = check.to_review(here, limit, options.only())
        views.answer_page(page, "Nothing has drifted from the code, or is due for review.")
        return
    memory = curate.mark_reviewed(here, id)
    due = f"It is next due on {clock.local_date(memory.review_at)}." if memory.review_at else "Its type is never due."
    views.answer_memory(memory, "Reviewed", due)
