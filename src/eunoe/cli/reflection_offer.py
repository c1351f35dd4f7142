"""Set-up's offer of reflection."""

import shutil

import click

from eunoe import settings
from eunoe.cli.common import output
from eunoe.errors import EunoeError
from eunoe.llm import choice
from eunoe.system import home


def offer(interactive: bool) -> str:
    """Ask once, during set-up, whether to turn reflection on. Return the text to print."""
    store = home.locate()
    if settings.is_set(store, "reflect"):
        return ""
    if not interactive:
        return "Reflection, in which a model learns from your conversations, is off. `eunoe reflect --help` says more."
    chosen = settings.load(store)
    cost = (
        "Eunoe can have a model read your conversations in the background, and save or correct what your agents "
        "missed. That sends what you and they say (redacted, without tool output) and the related memories to the "
        "model's provider. It costs tokens, of your plan or on your API bill: up to about 15,000 each time, and no "
        f"more than about {chosen.reflect_daily_tokens:,} a day."
    )
    click.echo("\n" + click.wrap_text(cost, 100))
    if not click.confirm("Turn reflection on?", default=False):
        settings.change(store, "reflect", "off")
        return "Reflection is off. `eunoe config set reflect on` changes that."
    if not (chosen.llm_aux_model or chosen.llm_model):
        _ask_for_model(store)
    settings.change(store, "reflect", "on")
    text = "Reflection is on. `eunoe reflect log` shows what it does, and `eunoe reflect usage` what it costs."
    try:
        choice.require_ready(choice.auxiliary(settings.load(store)))
    except EunoeError as error:
        return f"{text}\n{output.warn('To do:')} {error}"
    return text


def _ask_for_model(store: str) -> None:
    click.echo("Name a model as provider:model, with its key in the environment, such as anthropic:claude-haiku-4-5.")
    if own := [name for name in choice.CLIENTS if shutil.which(name)]:
        click.echo(f"Or, if your plan's terms allow it, type {' or '.join(own)} to run your own signed-in program.")
    while True:
        try:
            name = click.prompt("Model")
            choice.parse(name)
            settings.change(store, "llm_model", name)
            return
        except EunoeError as error:
            output.print_error(error)
