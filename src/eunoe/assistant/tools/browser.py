"""The browser's tools. Their docstrings are what the model is told."""

import asyncio
import itertools
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Literal

import anyio

from eunoe.assistant.tools import chromium
from eunoe.assistant.tools.address_guard import AddressGuard, web_url
from eunoe.assistant.tools.browser_proxy import Proxy
from eunoe.assistant.tools.context import ToolContext
from eunoe.assistant.tools.password_mask import PasswordMask
from eunoe.assistant.tools.result_format import as_data
from eunoe.errors import Invalid, NotFound, Unavailable
from eunoe.text import display

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page

IDLE_SECONDS = 300.0
MAX_TABS = 8
_CALL_SECONDS = 60  # a page whose script never ends answers nothing
_ACT_MS = 10_000
_PARTIAL_MS = 3000  # a snapshot waits all of its time for a frame that does not answer, then leaves it out
_RENDER_SECONDS = 0.4  # for what a script draws after a load or a click


class Browser:
    """The browser tools, on one Chromium that starts on demand. Actors share its sign-ins, but use separate tabs."""

    def __init__(self, tool_context: ToolContext, guard: AddressGuard) -> None:
        self._tool_context, self._proxy, self._passwords = tool_context, Proxy(guard), PasswordMask()
        self._tabs: dict[int, tuple[Page, asyncio.Lock]] = {}  # the one used longest ago is first
        self._numbers = itertools.count(1)
        self._calls, self._is_closing, self._activity = 0, False, asyncio.Event()
        self._chromium_task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[BrowserContext] | None = None

    async def browser_open(self, url: str, tab: int = 0) -> str:
        """Open a page that needs scripts, a sign-in or clicks. Tab 0 is a new one."""
        url = web_url(url)
        async with self._use_tab(tab, is_new=not tab) as page:
            await page.goto(url, wait_until="domcontentloaded")
            return await self._snapshot_when_loaded(page)

    async def browser_read(self, tab: int, start: int = 0) -> str:
        """Read a tab again."""
        async with self._use_tab(tab) as page:
            return await self._snapshot(page, start)

    async def browser_act(
        self, tab: int, action: Literal["click", "fill", "select", "press"], ref: str, text: str = ""
    ) -> str:
        """Act on an element, by its ref. text is the value, option or key."""
        async with self._use_tab(tab) as page:
            named = re.fullmatch(r"\[?(?:ref=|@)?((?:f\d+)?e\d+)\]?", ref.strip())
            element = page.locator(f"aria-ref={named[1]}") if named else None
            if element is None or not await element.count():
                raise NotFound("The page has no such ref now. Read the tab again.")
            await self._passwords.collect(page)
            before = set(page.context.pages)
            if action == "click":
                await element.click(timeout=_ACT_MS)
            elif action == "fill":
                await element.fill(text, timeout=_ACT_MS)
            elif action == "select":
                await element.select_option(text, timeout=_ACT_MS)
            else:
                await element.press(text, timeout=_ACT_MS)
            await asyncio.sleep(_RENDER_SECONDS)
            opened = [each for each in set(page.context.pages) - before if await each.opener() is page]
            if page.is_closed() and not opened:
                return f"Tab {tab} closed itself."
            return await self._snapshot_when_loaded(opened[0] if opened else page)

    async def close(self) -> None:
        self._is_closing = True
        self._activity.set()
        if self._chromium_task:
            await asyncio.wait([self._chromium_task])

    async def _run_chromium(self, ready: "asyncio.Future[BrowserContext]", earlier: asyncio.Task[None] | None) -> None:
        """Run Chromium in a task of its own, so that a cancelled call cannot leave it half started."""
        if earlier:
            await asyncio.wait([earlier])
        try:
            async with chromium.launch(self._tool_context, self._proxy) as context:
                ready.set_result(context)
                await self._wait_until_unused(context)
                self._ready, self._tabs = None, {}
        except Exception as error:
            if not ready.done():
                self._ready = None
                ready.set_exception(error)

    async def _wait_until_unused(self, context: "BrowserContext") -> None:
        """Wait until Chromium has been idle, has died, or is to be closed."""
        context.on("close", lambda _: self._activity.set())
        while not (self._is_closing or context.is_closed()):
            self._activity.clear()
            try:
                await asyncio.wait_for(self._activity.wait(), IDLE_SECONDS)
            except TimeoutError:
                if not self._calls:
                    return

    async def _new_page(self) -> "Page":
        if not self._ready:
            self._ready = asyncio.get_running_loop().create_future()
            self._chromium_task = asyncio.create_task(self._run_chromium(self._ready, self._chromium_task))
        context = await asyncio.shield(self._ready)
        idle = [page for page, lock in self._tabs.values() if not (lock.locked() or page.is_closed())]
        for page in idle[: max(len(context.pages) - MAX_TABS, 0)]:  # its first, blank page stands for the new one
            await page.close()
        return await context.new_page()

    def _tab_number(self, page: "Page") -> int:
        self._tabs = {number: tab for number, tab in self._tabs.items() if not tab[0].is_closed()}
        number = next((each for each, tab in self._tabs.items() if tab[0] is page), 0) or next(self._numbers)
        self._tabs[number] = self._tabs.pop(number, (page, asyncio.Lock()))
        return number

    @asynccontextmanager
    async def _use_tab(self, tab: int, *, is_new: bool = False) -> AsyncIterator["Page"]:
        self._calls += 1
        try:
            if is_new:
                tab = self._tab_number(await self._new_page())
            if tab not in self._tabs or self._tabs[tab][0].is_closed():
                raise NotFound(f"Tab {tab} is not open. Open the page again.")
            page, lock = self._tabs[tab]
            async with lock, self._translate_errors(page, is_new=is_new):
                yield page
        finally:
            self._calls -= 1
            self._activity.set()

    @asynccontextmanager
    async def _translate_errors(self, page: "Page", *, is_new: bool) -> AsyncIterator[None]:
        from playwright.async_api import Error

        try:
            async with asyncio.timeout(_CALL_SECONDS):
                yield
        except asyncio.CancelledError:
            await _close(page)  # or a click that is waiting for its element could still happen
            raise
        except TimeoutError:
            await _close(page)
            raise Unavailable(f"The page did not answer in {_CALL_SECONDS} s, and was closed. Try another.") from None
        except Error as error:
            if is_new:
                await _close(page)
            if "ERR_SOCKS" in error.message:
                raise Unavailable(self._take_refusals() or "The site cannot be reached. Check the address.") from None
            cause = self._passwords.masked(chromium.error_summary(error))
            raise Unavailable(f"The browser failed: {cause}. Read the tab again, or try another page.") from None

    def _take_refusals(self) -> str:
        reasons = list(dict.fromkeys(self._proxy.refusals))
        self._proxy.refusals.clear()
        return display.inline(" ".join(reasons[-3:]), 600)

    async def _snapshot_when_loaded(self, page: "Page") -> str:
        from playwright.async_api import Error

        with suppress(Error):
            await page.wait_for_load_state("load", timeout=_ACT_MS)
            await page.wait_for_load_state("networkidle", timeout=2000)
        return await self._snapshot(page)

    async def _snapshot(self, page: "Page", start: int = 0) -> str:
        number = self._tab_number(page)
        is_whole = await self._passwords.collect(page)
        tree = await page.aria_snapshot(mode="ai", timeout=None if is_whole else _PARTIAL_MS)
        if not page.url.startswith(("http:", "https:", "about:blank", "blob:http")):
            raise Invalid(f"Tab {number} shows no web page. {self._take_refusals() or 'The site cannot be reached.'}")
        await self._passwords.collect(page)
        text = self._passwords.masked(f"{await page.title()}\n{tree.replace(' [cursor=pointer]', '')}")
        shown = as_data(self._passwords.masked(page.url), text, start, "Call browser_read")
        refused = self._take_refusals()
        return f"Tab {number}. {shown}" + (f"\n[Not loaded: {refused}]" if refused else "")


async def _close(page: "Page") -> None:
    from playwright.async_api import Error

    # An agent's run cancels again at every wait, unless it is shielded.
    with suppress(Error), anyio.move_on_after(5, shield=True):
        await page.close()
