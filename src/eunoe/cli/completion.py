"""`eunoe completion`: print a shell's completion script."""

import click
from click.shell_completion import get_completion_class

from eunoe.cli.common import output


@click.command(cls=output.JsonCommand)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, zsh:  eval "$(eunoe completion bash)"   in ~/.bashrc (zsh: ~/.zshrc)
    fish:       eunoe completion fish > ~/.config/fish/completions/eunoe.fish
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(context.find_root().command, {}, "eunoe", "_EUNOE_COMPLETE").source()
    output.answer({"shell": shell, "script": script}, script)
