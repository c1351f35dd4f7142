"""`eunoe assistant`."""

import os
import sys

import click

from eunoe import home, settings
from eunoe.cli import assistant_hands, output
from eunoe.errors import Invalid

_KEEP = "Enter keeps the one that is set"


@click.group(commands=assistant_hands.COMMANDS)
def assistant_command() -> None:
    """A personal assistant on the same memory, on Telegram or here."""


@assistant_command.command()
@click.option("--model", help="As provider:model, such as anthropic:claude-sonnet-5-5.")
@click.option("--base-url", help="The address of a local or compatible server.")
@click.option("--users", help="The Telegram numbers of those who may write to it, the owner's first.")
@click.option("--time-zone", help="Such as Europe/Berlin. By default this machine's.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing. The key and the token come from the environment.")
@output.json_option
def setup(model: str | None, base_url: str | None, users: str | None, time_zone: str | None, yes: bool) -> None:
    """Choose a model and its key, a bot and who may use it."""
    from eunoe.assistant import config, readiness
    from eunoe.llm import choice

    place = home.locate()
    for name, value in config.written(place).items():  # unchecked, since a wrong one is mended here
        os.environ[name] = os.environ.get(name) or value
    chosen, values = settings.load(place), dict[str, str]()

    def ask(question: str, given: str | None, present: str) -> str:
        if given is not None or yes:
            return (present if given is None else given).strip()
        return str(click.prompt(question, present, show_default=bool(present), err=True)).strip()

    def keep(question: str, variable: str, given: str | None = None, *, is_secret: bool = False) -> str:
        value = os.environ.get(variable, "").strip()
        if not is_secret:
            value = ask(question, given, value)
        elif not yes:
            question += f" ({_KEEP})" * bool(value)
            value = (
                click.prompt(question, "", hide_input=sys.stdin.isatty(), show_default=False, err=True).strip() or value
            )
        for field in config.Config._fields:
            if value and config.variable(field) == variable:
                config.convert(field, value)
        if value:
            values[variable] = os.environ[variable] = value
        return value

    if not (model := ask("Model, as provider:model", model, chosen.llm_model)):
        raise Invalid("The assistant needs a model. Give one, as in `--model anthropic:claude-sonnet-5-5`.")
    wanted = {"llm_model": model, "llm_base_url": base_url or ""}
    if choice.parse(model).provider.startswith("openai") or chosen.llm_base_url:
        wanted["llm_base_url"] = ask("Address of a local server, if it is one", base_url, chosen.llm_base_url)
    chosen = chosen._replace(**{name: settings.convert(name, value) for name, value in wanted.items()})
    if (main := choice.main(chosen)).provider not in choice.CLIENTS:
        for variable in [name for name in main.key_variables if os.environ.get(name)][:1] or main.key_variables[:1]:
            keep(f"API key for {main.provider}", variable, is_secret=True)
    readiness.models(chosen)
    if has_bot := bool(keep("Bot token from @BotFather, or nothing for no Telegram", config.TOKEN, is_secret=True)):
        keep("Allowed users' numbers, yours first (@userinfobot tells it)", config.ALLOWED, users)
    keep("Time zone, or nothing for this machine's", config.variable("time_zone"), time_zone)
    if has_bot and not values.get(config.ALLOWED):
        raise Invalid("A bot needs its allowed users, or anyone could read your memory. Give your Telegram number.")
    for name, value in wanted.items():
        settings.change(place, name, value or None)
        if (variable := f"EUNOE_{name.upper()}") in config.written(place):
            values[variable] = value
    config.change(place, values)
    step = "eunoe assistant run" if has_bot else "eunoe assistant chat"
    facts = {"model": str(main), "telegram": has_bot, "file": str(config.env_file(place)), "next": step}
    output.answer(facts, f"Saved in {facts['file']}, which only you can read. Start it with `{step}`.")


@assistant_command.command()
@output.json_option
def run() -> None:
    """Serve Telegram until it is stopped."""
    import asyncio

    from eunoe.assistant import config, readiness

    readiness.require_telegram(place := home.locate(), chosen := config.load(place))
    readiness.models(settings.load(place))
    with readiness.alone(place):
        from eunoe.assistant import telegram

        asyncio.run(telegram.serve(place, chosen, lambda line: output.answer({"log": line}, line)))


@assistant_command.command()
@output.json_option
def chat() -> None:
    """Talk to it here, or give it a message on each line of standard input."""
    import asyncio

    from eunoe.assistant import config, readiness

    def show(text: str) -> None:
        output.answer({"text": text}, text + "\n" * sys.stdout.isatty())

    chosen = config.load(place := home.locate())
    readiness.models(settings.load(place))
    with readiness.alone(place):
        from eunoe.assistant import terminal

        asyncio.run(terminal.serve(place, chosen, show, output.note))
