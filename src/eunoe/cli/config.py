"""Settings, the off switch and shell completion."""

import os

import click

from eunoe import home, settings, switch
from eunoe.cli import output
from eunoe.text import display

_NAME = click.argument("name", shell_complete=lambda _, __, typed: [n for n in settings.HELP if n.startswith(typed)])


def _shown(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def _answer_setting(name: str) -> None:
    value = getattr(settings.load(home.locate()), name := settings.known(name))
    output.answer({"name": name, "value": value}, _shown(value))
    if os.environ.get(variable := f"EUNOE_{name.upper()}"):
        output.note(f"{variable} is set, and overrides the file.")


@click.group(invoke_without_command=True)
@output.json_option
@click.pass_context
def config_command(context: click.Context) -> None:
    """Show or change settings. They are kept in settings.toml."""
    if not context.invoked_subcommand:
        context.invoke(list_settings)


@config_command.command("list")
@output.json_option
def list_settings() -> None:
    """Show every setting."""
    chosen, problems = settings.examine(home.locate())
    lines = [
        f"{output.bold(name)} = {_shown(value)}\n    {output.dim(settings.HELP[name])}"
        for name, value in chosen._asdict().items()
    ]
    lines += [output.warn(display.line(problem)) for problem in problems]
    path = settings.path(home.locate())
    output.answer({"path": path, "settings": chosen, "problems": problems}, "\n".join([*lines, f"\nFile: {path}"]))


@config_command.command()
@_NAME
@output.json_option
def get(name: str) -> None:
    """Show one setting."""
    _answer_setting(name)


@config_command.command("set")
@_NAME
@click.argument("value")
@output.json_option
def set_setting(name: str, value: str) -> None:
    """Change one setting."""
    settings.change(home.locate(), name, value)
    _answer_setting(name)


@config_command.command()
@_NAME
@output.json_option
def unset(name: str) -> None:
    """Put one setting back to its default."""
    settings.change(home.locate(), name, None)
    _answer_setting(name)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")
@output.json_option
def off_command(folder: str) -> None:
    """Stop all capture and injection in a folder and below it."""
    switch.turn(home.locate(), folder := os.path.realpath(folder), on=False)
    done = f"Eunoe is off in {display.line(folder)}. Its memories stay; `eunoe on` undoes this."
    output.answer({"folder": folder, "on": False}, done)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False), default=".")
@output.json_option
def on_command(folder: str) -> None:
    """Undo `eunoe off`."""
    switch.turn(home.locate(), folder := os.path.realpath(folder), on=True)
    reason = switch.off_by(home.locate(), folder)
    if reason == "EUNOE_OFF":
        text = "Eunoe is still off in this shell, because EUNOE_OFF is set."
    elif reason:
        text = f"Eunoe is still off here, because it is off in {reason}. Run `eunoe on` there."
    else:
        text = f"Eunoe is on in {folder}."
    output.answer({"folder": folder, "on": not reason, "off_by": reason}, display.line(text))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@output.json_option
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, zsh:  eval "$(eunoe completion bash)"   in ~/.bashrc (zsh: ~/.zshrc)
    fish:       eunoe completion fish > ~/.config/fish/completions/eunoe.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    script = completer(context.find_root().command, {}, "eunoe", "_EUNOE_COMPLETE").source()
    output.answer({"shell": shell, "script": script}, script)
