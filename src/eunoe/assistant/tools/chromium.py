"""Starts Chromium on the assistant's own profile, behind the proxy that refuses private addresses."""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from eunoe.assistant.tools.address_guard import AddressGuard, web_url
from eunoe.assistant.tools.browser_proxy import Proxy
from eunoe.assistant.tools.context import ToolContext
from eunoe.errors import Unavailable
from eunoe.system import disk, extras, locks
from eunoe.text import display

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_FLAGS = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"),
    # UDP would go round the proxy.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_KEPT_VARIABLES = (
    "PATH HOME LANG TZ TMPDIR DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR SYSTEMROOT TEMP LOCALAPPDATA"
)
_SESSION = "browser-session.json"


@asynccontextmanager
async def launch(tool_context: ToolContext, proxy: Proxy, *, headed: bool = False) -> AsyncIterator["BrowserContext"]:
    """Run Chromium for the block, restoring its session cookies first and saving them afterwards."""
    extras.require("browser", "The browser", "playwright")
    from playwright.async_api import Error, async_playwright

    names = [os.path.expanduser(tool_context.browser_path)] if tool_context.browser_path else _PROGRAMS
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        named = tool_context.browser_path or "Chromium"
        raise Unavailable(f"{named} was not found. Install it, or name it in EUNOE_ASSISTANT_BROWSER_PATH.")
    busy = Unavailable("The browser is in use. Close its window, or wait until the assistant has finished with it.")
    async with AsyncExitStack() as stack:
        stack.enter_context(locks.Lock(str(tool_context.private / "browser.lock"), 0, busy))
        server = await proxy.start()
        stack.push_async_callback(proxy.close)
        playwright = await stack.enter_async_context(async_playwright())
        profile = str(tool_context.private / "browser")
        disk.make_folder(profile)
        try:
            context = await playwright.chromium.launch_persistent_context(
                profile,
                executable_path=program,
                headless=not headed,
                no_viewport=headed,
                args=_FLAGS,
                env={name: os.environ[name] for name in _KEPT_VARIABLES.split() if name in os.environ},
                chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,  # as root, it does not start with it
                proxy={"server": server, "bypass": "<-loopback>"},  # or loopback would go round the proxy
                accept_downloads=False,
                handle_sigint=False,
            )
        except Error as error:
            detail = "its sandbox is not allowed here" if "sandboxing failed" in error.message else error_summary(error)
            raise Unavailable(f"Chromium did not start: {detail}. See that {program} runs for this user.") from None
        try:
            with suppress(ValueError, Error):
                await context.add_cookies(json.loads(disk.read(str(tool_context.private / _SESSION))))
            yield context
        finally:
            with suppress(Error):
                await _save_session_cookies(tool_context, context)
                await context.close()


async def sign_in(tool_context: ToolContext, guard: AddressGuard, url: str = "") -> None:
    """Show the browser until the user closes it, so that they can sign in to sites."""
    url = url and web_url(url)
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise Unavailable("There is no screen to show the browser on. Run this on a desktop, or over `ssh -X`.")
    async with launch(tool_context, Proxy(guard), headed=True) as context:
        from playwright.async_api import Error

        if url:
            with suppress(Error):  # the window shows it
                await (context.pages[0] if context.pages else await context.new_page()).goto(url, wait_until="commit")
        with suppress(Error):
            while context.pages:
                await _save_session_cookies(tool_context, context)  # once the window is closed, it is too late
                await asyncio.sleep(1)


async def _save_session_cookies(tool_context: ToolContext, context: "BrowserContext") -> None:
    """Save the session cookies, which Chromium drops when it closes and many sign-ins depend on."""
    undated = [each for each in await context.cookies() if each.get("expires") == -1]
    disk.write(str(tool_context.private / _SESSION), json.dumps(undated))


def error_summary(error: Exception) -> str:
    """Return the first line of Playwright's error. The rest is a log, which may quote what was typed."""
    return display.inline(str(error).partition("\n")[0].split(": ", 1)[-1], 200).rstrip(".")
