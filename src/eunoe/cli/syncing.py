"""`eunoe sync`."""

import click


@click.group()
def sync_command() -> None:
    """Keep your machines' memories the same, through a git remote."""
