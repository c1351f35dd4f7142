"""The base of all screens: loading their data in the background, first quickly and then checked against the code."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from eunoe.memories.workspace import Workspace
from eunoe.ui.tui.db_threads import Result, ThreadName, Work
from eunoe.ui.tui.layout import ScreenLayout

Show = Callable[[Result], object]

_FIRST_CHECK_TIMEOUT = 0.05  # seconds of checking against the code before a screen is first drawn
RECHECK_DELAY = 0.3  # seconds before the rest of that checking, which would compete with drawing and with the next key


class BaseScreen(ScreenLayout):
    """The base of full screens. A subclass composes `body` and fills it in `load`, which runs whenever it is shown."""

    AUTO_FOCUS = "Rows"
    is_loaded = False

    async def load(self) -> None:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.show_tabs()
        self.reload()

    def reload(self) -> None:
        """Load the screen again, and drop any earlier load that is still running."""
        self.start_job(self.load, "loading")

    def start_job(self, job: Callable[[], Awaitable[Any]], group: str) -> None:
        """Start a background job and show its errors. Closing the screen, or the next job of `group`, cancels it."""

        async def guarded() -> None:
            try:
                await job()
                self.is_loaded = True
            except Exception as error:
                # Textual removes a closing screen's widgets before it cancels its jobs, so a job may find none to fill.
                if self in self.app.screen_stack:
                    self.app.show_error(error)

        self.run_worker(guarded, group=group, exclusive=True)  # type: ignore[arg-type]

    async def fetch(self, work: Work[Result], show: Show[Result], thread: ThreadName = "quick") -> None:
        """Run the query `work` and `show` its result at once, and again if a full check against the code changes it."""
        await self.recheck(work, show, await self.fetch_fast(work, show, thread))

    async def fetch_fast(self, work: Work[Result], show: Show[Result], thread: ThreadName = "quick") -> Result:
        """Run the query `work` with 50 ms for checking memories against the code, and `show` and return its result."""

        def with_deadline(here: Workspace) -> Result:
            here.deadline = time.monotonic() + _FIRST_CHECK_TIMEOUT
            return work(here)

        found = await self.app.run_db(with_deadline, thread)
        show(found)
        self.is_loaded = True
        self.refresh_bindings()
        return found

    async def recheck(self, work: Work[Result], show: Show[Result], shown: Result | None) -> None:
        """After a pause, run the query `work` with no time limit, and `show` its result if it differs from `shown`."""
        await asyncio.sleep(RECHECK_DELAY)
        checked = await self.app.run_db(work, "slow")
        if checked != shown:
            show(checked)
            self.refresh_bindings()
