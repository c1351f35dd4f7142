"""`eunoe assistant service` and `eunoe assistant browser`."""

import click

from eunoe.cli.common import output
from eunoe.system import home


@click.command("service")
@click.option("--uninstall", is_flag=True, help="Remove it.")
@click.option("--dry-run", is_flag=True, help="Change nothing, and show the file.")
@output.json_option
def service_command(uninstall: bool, dry_run: bool) -> None:
    """Keep the assistant running, under systemd or launchd."""
    from eunoe.assistant import config, system_service

    unit = system_service.describe(home.locate())
    path = str(unit.path)
    if dry_run:
        output.note(f"This would be {'removed from' if uninstall else 'written to'} {path}:")
        output.answer({"path": path, "text": unit.text}, unit.text.rstrip())
    elif uninstall:
        change = system_service.uninstall(unit)
        removed = f"Removed {path}. If it is running, stop it:{_listed(unit.stop)}"
        text = removed if change == "removed" else "No service is installed."
        output.answer({"path": path, "change": change, "stop": unit.stop}, text)
    else:
        change = system_service.install(unit)
        output.answer(
            {"path": path, "change": change, "start": unit.start, "logs": unit.logs},
            f"{change.capitalize()}: {path}\nStart it:{_listed(unit.start)}\nFollow it:{_listed([unit.logs])}",
        )
        output.note(f"It does not get this shell's variables. Keep its keys in {config.env_file(home.locate())}.")


def _listed(commands: list[str]) -> str:
    return "".join(f"\n  {each}" for each in commands)


@click.command("browser")
@click.argument("url", default="")
@output.json_option
def browser_command(url: str) -> None:
    """Show the assistant's browser, to sign in to sites for it."""
    import asyncio

    from eunoe.assistant import config
    from eunoe.assistant.tools import chromium
    from eunoe.assistant.tools.address_guard import AddressGuard

    reach = config.tool_context(home.locate(), config.load(home.locate()))
    output.note("Sign in, then close the window. The assistant can then act as you on those sites.")
    asyncio.run(chromium.sign_in(reach, AddressGuard(reach.allowed_hosts), url))
    output.answer({"profile": str(reach.private / "browser")}, "The assistant's browser keeps those sign-ins.")


COMMANDS = (service_command, browser_command)
