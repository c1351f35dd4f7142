"""`eunoe assistant setup`: which questions are asked, how the answers are checked, and where they are saved."""

import os
from collections.abc import Callable
from functools import partial

from eunoe import settings
from eunoe.assistant import config, startup_checks
from eunoe.errors import Invalid
from eunoe.llm import choice

EXAMPLE_MODEL = "anthropic:claude-sonnet-5-5"

Check = Callable[[str], object]  # raises `Invalid`
# Given a question, an option's value, the present value, a check and whether it is secret, returns an accepted answer.
Ask = Callable[[str, str | None, str, Check, bool], str]


def configure(
    home: str, ask: Ask, model: str | None, base_url: str | None, users: str | None, time_zone: str | None
) -> tuple[choice.ModelChoice, bool]:
    """Ask for the assistant's settings and save them if all are valid. Return its model, and whether it has a bot."""
    for name, value in config.read_env_file(home).items():  # unchecked, since a wrong one is corrected here
        os.environ[name] = os.environ.get(name) or value
    chosen, values = settings.load(home), dict[str, str]()

    def ask_variable(question: str, variable: str, given: str | None = None, *, is_secret: bool = False) -> str:
        """Ask for an environment variable, and note it for the assistant's `.env` file."""
        field = next((each for each in config.Config._fields if config.variable(each) == variable), "")
        check: Check = partial(config.parse_value, field) if field else str
        if value := ask(question, given, os.environ.get(variable, ""), check, is_secret):
            values[variable] = os.environ[variable] = value
        return value

    model = ask(f"Model, as provider:model (such as {EXAMPLE_MODEL})", model, chosen.llm_model, choice.parse, False)
    if not model:
        raise Invalid(f"The assistant needs a model. Give one, as in `--model {EXAMPLE_MODEL}`.")
    provider = choice.parse(model).provider
    # The last provider's address is not this one's, unless the auxiliary model still needs it.
    has_moved = chosen.llm_model and choice.parse(chosen.llm_model).provider != provider and not chosen.llm_aux_model
    address = "" if has_moved else chosen.llm_base_url
    if provider.startswith("openai") or address or base_url:
        question = "Address of a local server, if it is one"
        address = ask(question, base_url, address, partial(settings.convert, "llm_base_url"), False)
    wanted = {"llm_model": model, "llm_base_url": address}
    chosen = chosen._replace(**{name: settings.convert(name, value) for name, value in wanted.items()})
    if (main := choice.main(chosen)).provider not in choice.CLIENTS:
        for variable in [name for name in main.key_variables if os.environ.get(name)][:1] or main.key_variables[:1]:
            ask_variable(f"API key for {main.provider}", variable, is_secret=True)
    startup_checks.choose_models(chosen)
    has_bot = bool(ask_variable("Bot token from @BotFather, or nothing for no Telegram", config.TOKEN, is_secret=True))
    if has_bot:
        ask_variable("Allowed users' numbers, yours first (@userinfobot tells it)", config.ALLOWED, users)
    ask_variable("Time zone, or nothing for this machine's", config.variable("time_zone"), time_zone)
    if has_bot and not values.get(config.ALLOWED):
        raise Invalid("A bot needs its allowed users, or anyone could read your memory. Give your Telegram number.")
    for name, value in wanted.items():
        settings.change(home, name, value or None)
        if (variable := f"EUNOE_{name.upper()}") in config.read_env_file(home):
            values[variable] = value
    config.update_env_file(home, values)
    return main, has_bot
