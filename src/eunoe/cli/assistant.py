"""`eunoe assistant`."""

import click


@click.group()
def assistant_command() -> None:
    pass
