"""`eunoe assistant`: set up and run the personal assistant."""

import asyncio
import os
import sys
from collections.abc import Callable
from functools import partial

import click

from eunoe import settings
from eunoe.api import disclose
from eunoe.assistant import config, readiness
from eunoe.cli import assistant_hands
from eunoe.cli.common import options, output, views
from eunoe.errors import Invalid
from eunoe.llm import choice
from eunoe.memories import permissions
from eunoe.system import home

_EXAMPLE = "anthropic:claude-sonnet-5-5"

_Check = Callable[[str], object]  # raises `Invalid`


@click.group(commands=assistant_hands.COMMANDS)
def assistant_command() -> None:
    """A personal assistant on the same memory, on Telegram or here."""


@assistant_command.command()
@click.option("--model", help=f"As provider:model, such as {_EXAMPLE}.")
@click.option("--base-url", help="The address of a local or compatible server.")
@click.option("--users", help="The Telegram numbers of those who may write to it. A new assistant's owner comes first.")
@click.option("--time-zone", help="Such as Europe/Berlin. By default this machine's.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing. The key and the token come from the environment.")
@output.json_option
def setup(model: str | None, base_url: str | None, users: str | None, time_zone: str | None, yes: bool) -> None:
    """Choose a model and its key, a bot and who may use it."""
    place = home.locate()
    for name, value in config.read_env_file(place).items():  # unchecked, since a wrong one is corrected here
        os.environ[name] = os.environ.get(name) or value
    chosen, values = settings.load(place), dict[str, str]()

    def ask(question: str, given: str | None, present: str, check: _Check, *, is_secret: bool = False) -> str:
        """Return the given or typed answer, once `check` accepts it."""
        while True:
            is_typed = given is None and not yes
            value = present if given is None else given
            if is_typed:
                hint = " (Enter keeps the one that is set)" if is_secret and present else ""
                shown, is_hidden = bool(present) and not is_secret, is_secret and sys.stdin.isatty()
                value = click.prompt(question + hint, present, hide_input=is_hidden, show_default=shown, err=True)
            try:
                if value := value.strip().strip("\"'"):  # as it is copied from another `.env`
                    check(value)
                return value
            except Invalid as error:
                if not is_typed:
                    raise
                output.note(str(error))  # ask again, so that the earlier answers are not lost

    def ask_variable(question: str, variable: str, given: str | None = None, *, is_secret: bool = False) -> str:
        """Ask for an environment variable, and note it for the assistant's `.env` file."""
        field = next((each for each in config.Config._fields if config.variable(each) == variable), "")
        check: _Check = partial(config.parse_value, field) if field else str
        if value := ask(question, given, os.environ.get(variable, ""), check, is_secret=is_secret):
            values[variable] = os.environ[variable] = value
        return value

    if not (model := ask(f"Model, as provider:model (such as {_EXAMPLE})", model, chosen.llm_model, choice.parse)):
        raise Invalid(f"The assistant needs a model. Give one, as in `--model {_EXAMPLE}`.")
    provider = choice.parse(model).provider
    # The last provider's address is not this one's, unless the auxiliary model still needs it.
    has_moved = chosen.llm_model and choice.parse(chosen.llm_model).provider != provider and not chosen.llm_aux_model
    address = "" if has_moved else chosen.llm_base_url
    if provider.startswith("openai") or address or base_url:
        question = "Address of a local server, if it is one"
        address = ask(question, base_url, address, partial(settings.convert, "llm_base_url"))
    wanted = {"llm_model": model, "llm_base_url": address}
    chosen = chosen._replace(**{name: settings.convert(name, value) for name, value in wanted.items()})
    if (main := choice.main(chosen)).provider not in choice.CLIENTS:
        for variable in [name for name in main.key_variables if os.environ.get(name)][:1] or main.key_variables[:1]:
            ask_variable(f"API key for {main.provider}", variable, is_secret=True)
    readiness.choose_models(chosen)
    has_bot = bool(ask_variable("Bot token from @BotFather, or nothing for no Telegram", config.TOKEN, is_secret=True))
    if has_bot:
        ask_variable("Allowed users' numbers, yours first (@userinfobot tells it)", config.ALLOWED, users)
    ask_variable("Time zone, or nothing for this machine's", config.variable("time_zone"), time_zone)
    if has_bot and not values.get(config.ALLOWED):
        raise Invalid("A bot needs its allowed users, or anyone could read your memory. Give your Telegram number.")
    for name, value in wanted.items():
        settings.change(place, name, value or None)
        if (variable := f"EUNOE_{name.upper()}") in config.read_env_file(place):
            values[variable] = value
    config.update_env_file(place, values)
    step = "eunoe assistant run" if has_bot else "eunoe assistant chat"
    facts = {"model": str(main), "telegram": has_bot, "file": str(config.env_file(place)), "next": step}
    output.answer(facts, f"Saved in {facts['file']}, which only you can read. Start it with `{step}`.")


@assistant_command.command()
@output.json_option
def run() -> None:
    """Serve Telegram until it is stopped."""
    place = home.locate()
    chosen = config.load(place)
    readiness.require_telegram(place, chosen)
    readiness.choose_models(settings.load(place))
    with readiness.instance_lock(place):
        from eunoe.assistant.frontends import telegram

        asyncio.run(telegram.serve(place, chosen, lambda line: output.answer({"log": line}, line)))


@assistant_command.command()
@output.json_option
def chat() -> None:
    """Talk to it here, or give it a message on each line of standard input."""

    def show(text: str) -> None:
        output.answer({"text": text}, f"{text}\n" if sys.stdout.isatty() else text)

    permissions.require_user(None, "talk to their assistant")  # it would reveal confidential memories to an agent
    place = home.locate()
    chosen = config.load(place)
    readiness.choose_models(settings.load(place))
    with readiness.instance_lock(place):
        from eunoe.assistant.frontends import terminal

        asyncio.run(terminal.serve(place, chosen, show, output.note))


@assistant_command.command()
@click.argument("id", type=options.NUMBER)
@output.json_option
def share(id: int) -> None:
    """Let coding agents see a memory that it keeps in confidence."""
    memory = disclose.share(options.here(), id)
    views.answer_memory(memory, "Coding agents now see", f"`eunoe edit {id} --scope personal` hides it again.")
