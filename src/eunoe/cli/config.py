"""`eunoe config`: show and change settings."""

import os

import click

from eunoe import settings
from eunoe.cli.common import completers, output
from eunoe.system import disk
from eunoe.text import display

_NAME = click.argument("name", shell_complete=completers.among(settings.HELP))


def _format_value(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def _answer_setting(name: str) -> None:
    name = settings.validate_name(name)
    chosen, problems = settings.load_with_problems(disk.locate_home())
    value = getattr(chosen, name)
    output.answer({"name": name, "value": value}, _format_value(value))
    for problem in problems:  # or a default would pass for what the file says
        output.note(display.line(problem))
    if os.environ.get(variable := f"EUNOE_{name.upper()}"):
        output.note(f"{variable} is set, and overrides the file.")


@click.group(cls=output.JsonGroup, invoke_without_command=True)
@click.pass_context
def config_command(context: click.Context) -> None:
    """Show or change settings. They are kept in settings.toml."""
    if not context.invoked_subcommand:
        context.invoke(list_settings)


@config_command.command("list")
def list_settings() -> None:
    """Show every setting."""
    chosen, problems = settings.load_with_problems(disk.locate_home())
    lines = []
    for name, value in chosen._asdict().items():
        lines += [f"{output.bold(name)} = {_format_value(value)}", f"    {output.dim(settings.HELP[name])}"]
    lines += [output.warn(display.line(problem)) for problem in problems]
    path = settings.path(disk.locate_home())
    output.answer({"path": path, "settings": chosen, "problems": problems}, "\n".join([*lines, f"\nFile: {path}"]))


@config_command.command()
@_NAME
def get(name: str) -> None:
    """Show one setting."""
    _answer_setting(name)


@config_command.command("set")
@_NAME
@click.argument("value")
def set_setting(name: str, value: str) -> None:
    """Change one setting."""
    settings.change(disk.locate_home(), name, value)
    _answer_setting(name)


@config_command.command()
@_NAME
def unset(name: str) -> None:
    """Put one setting back to its default."""
    settings.change(disk.locate_home(), name, None)
    _answer_setting(name)
