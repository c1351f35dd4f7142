"""`eunoe assistant`: set up and run the personal assistant."""

import asyncio
import sys

import click

from eunoe import settings
from eunoe.assistant import config, startup_checks
from eunoe.assistant.setup_wizard import EXAMPLE_MODEL, Check, configure
from eunoe.cli.common import options, output, views
from eunoe.errors import Invalid
from eunoe.memories import permissions
from eunoe.system import disk


@click.group(cls=output.JsonGroup)
def assistant_command() -> None:
    """A personal assistant on the same memory, on Telegram or here."""


@assistant_command.command()
@click.option("--model", help=f"As provider:model, such as {EXAMPLE_MODEL}.")
@click.option("--base-url", help="The address of a local or compatible server.")
@click.option("--users", help="The Telegram numbers of those who may write to it. A new assistant's owner comes first.")
@click.option("--time-zone", help="Such as Europe/Berlin. By default this machine's.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing. The key and the token come from the environment.")
def setup(model: str | None, base_url: str | None, users: str | None, time_zone: str | None, yes: bool) -> None:
    """Choose a model and its key, a bot and who may use it."""

    def ask(question: str, given: str | None, present: str, check: Check, is_secret: bool = False) -> str:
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

    main, has_bot = configure(disk.locate_home(), ask, model, base_url, users, time_zone)
    step = "eunoe assistant run" if has_bot else "eunoe assistant chat"
    facts = {"model": str(main), "telegram": has_bot, "file": str(config.env_file(disk.locate_home())), "next": step}
    output.answer(facts, f"Saved in {facts['file']}, which only you can read. Start it with `{step}`.")


@assistant_command.command()
def run() -> None:
    """Serve Telegram until it is stopped."""
    home = disk.locate_home()
    chosen = config.load(home)
    startup_checks.require_telegram(home, chosen)
    startup_checks.choose_models(settings.load(home))
    with startup_checks.instance_lock(home):
        from eunoe.assistant.frontends import telegram

        asyncio.run(telegram.serve(home, chosen, lambda line: output.answer({"log": line}, line)))


@assistant_command.command()
def chat() -> None:
    """Talk to it here, or give it a message on each line of standard input."""

    def show(text: str) -> None:
        output.answer({"text": text}, f"{text}\n" if sys.stdout.isatty() else text)

    permissions.require_user(None, "talk to their assistant")  # it would reveal confidential memories to an agent
    home = disk.locate_home()
    chosen = config.load(home)
    startup_checks.choose_models(settings.load(home))
    with startup_checks.instance_lock(home):
        from eunoe.assistant.frontends import terminal

        asyncio.run(terminal.serve(home, chosen, show, output.note))


@assistant_command.command()
@click.argument("id", type=options.NUMBER)
def share(id: int) -> None:
    """Let coding agents see a memory that it keeps in confidence."""
    from eunoe.api import save

    memory = save.share_confidential(options.here(), id)
    views.answer_memory(memory, "Coding agents now see", f"`eunoe edit {id} --scope personal` hides it again.")


@assistant_command.command("service")
@click.option("--uninstall", is_flag=True, help="Remove it.")
@click.option("--dry-run", is_flag=True, help="Change nothing, and show the file.")
def service_command(uninstall: bool, dry_run: bool) -> None:
    """Keep the assistant running, under systemd or launchd."""
    from eunoe.setup import assistant_service

    unit = assistant_service.describe(disk.locate_home())
    path = str(unit.path)
    if dry_run:
        output.note(f"This would be {'removed from' if uninstall else 'written to'} {path}:")
        output.answer({"path": path, "text": unit.text}, unit.text.rstrip())
    elif uninstall:
        change = assistant_service.uninstall(unit)
        removed = f"Removed {path}. If it is running, stop it:{_indented(unit.stop)}"
        text = removed if change == "removed" else "No service is installed."
        output.answer({"path": path, "change": change, "stop": unit.stop}, text)
    else:
        change = assistant_service.install(unit)
        text = f"{change.capitalize()}: {path}\nStart it:{_indented(unit.start)}\nFollow it:{_indented([unit.logs])}"
        output.answer({"path": path, "change": change, "start": unit.start, "logs": unit.logs}, text)
        output.note(f"It does not get this shell's variables. Keep its keys in {config.env_file(disk.locate_home())}.")


def _indented(commands: list[str]) -> str:
    return "".join(f"\n  {each}" for each in commands)


@assistant_command.command("browser")
@click.argument("url", default="")
def browser_command(url: str) -> None:
    """Show the assistant's browser, to sign in to sites for it."""
    from eunoe.assistant.tools import chromium
    from eunoe.assistant.tools.address_guard import AddressGuard

    context = config.tool_context(disk.locate_home(), config.load(disk.locate_home()))
    output.note("Sign in, then close the window. The assistant can then act as you on those sites.")
    asyncio.run(chromium.sign_in(context, AddressGuard(context.allowed_hosts), url))
    output.answer({"profile": str(context.private / "browser")}, "The assistant's browser keeps those sign-ins.")
