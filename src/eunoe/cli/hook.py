"""`eunoe hook`, for its help text. `__main__.py` routes real events to the hook before click loads."""

import click

from eunoe.hooks import entry


@click.command()
@click.argument("host")
def hook_command(host: str) -> None:
    """Handle one event of HOST, read from standard input. It always exits 0."""
    entry.main([host])
