"""`eunoe cloud`."""

import click


@click.group()
def cloud_command() -> None:
    pass
