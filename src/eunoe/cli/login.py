"""`eunoe login`."""

import click


@click.group()
def login_command() -> None:
    pass
