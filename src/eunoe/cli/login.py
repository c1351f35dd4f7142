"""`eunoe login`: sign in with a ChatGPT plan, in place of an API key."""

import asyncio
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import suppress

import click

from eunoe.cli.common import output
from eunoe.errors import Invalid
from eunoe.llm import chatgpt_account, choice
from eunoe.llm.chatgpt_account import Account
from eunoe.system import disk

_ANTHROPIC = (
    "Anthropic's terms forbid other programs to sign in with a Claude subscription, so Claude is by API key. "
    "Set ANTHROPIC_API_KEY, and run `eunoe config set llm_model anthropic:NAME`."
)


@click.group(cls=output.JsonGroup)
@output.json_option
def login_command() -> None:
    """Sign in with a ChatGPT plan, in place of an API key."""


@login_command.command("openai")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--new", "is_new", is_flag=True, help="With another account than last time.")
@click.option("--out", is_flag=True, help="Sign out.")
def openai_command(no_browser: bool, is_new: bool, out: bool) -> None:
    """Sign in with ChatGPT. It works over SSH too."""
    home = disk.locate_home()
    if out and not chatgpt_account.load(home).tokens:
        return _answer_status(chatgpt_account.load(home))
    choice.require_libraries("Signing in", "openai")
    from eunoe.llm import chatgpt_oauth

    if out:
        is_revoked = chatgpt_oauth.sign_out(home)
        left = "" if is_revoked else " OpenAI did not confirm it, so also disconnect Eunoe in ChatGPT's settings."
        return output.answer({"signed_in": False, "revoked": is_revoked}, f"Signed out of ChatGPT.{left}")

    def show(link: str) -> None:
        click.echo(f"Open this link, and allow Eunoe to use your plan:\n\n{link}\n", err=True)
        output.note("From another machine, the browser ends at a page that does not load. Paste its address here.")
        if not no_browser:
            _open_browser(link)

    signed = asyncio.run(chatgpt_oauth.sign_in(home, show, _stdin_lines(), output.note, is_new=is_new))
    chatgpt_account.require(home)
    _answer_status(signed)
    return output.note("To use it, run `eunoe config set llm_model chatgpt:NAME`.")


@login_command.command("anthropic")
def anthropic_command() -> None:
    """Claude is by API key. This says why."""
    raise Invalid(_ANTHROPIC)


@login_command.command("status")
def status_command() -> None:
    """Say who is signed in, without asking OpenAI."""
    _answer_status(chatgpt_account.load(disk.locate_home()))


def _answer_status(saved: Account) -> None:
    who = f" as {saved.email}" if saved.email else ""
    if not saved.may_use_plan:
        who += ", but not allowed to use the plan"
    text = f"Signed in to ChatGPT{who}." if saved.tokens else "Not signed in to ChatGPT. `eunoe login openai` signs in."
    facts = {"signed_in": bool(saved.tokens), "email": saved.email or None, "may_use_plan": saved.may_use_plan}
    output.answer(facts, text)


def _open_browser(link: str) -> None:
    """Open the link in a browser, except over SSH or without a display, where a text browser would take over."""
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and not os.environ.get("SSH_CONNECTION"):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


async def _stdin_lines() -> AsyncIterator[str]:
    """Yield the lines of standard input. An unbuffered daemon thread reads them, so it cannot hold up the exit."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        with suppress(OSError, RuntimeError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as raw:
            for line in raw:
                loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    while True:
        yield (await lines.get()).decode(errors="replace")
