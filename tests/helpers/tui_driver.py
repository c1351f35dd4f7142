"""Drives the terminal UI through Textual's pilot, and reads what is on its screen."""

import asyncio
import functools
import gc
import os
import time
from contextlib import asynccontextmanager

import pytest
from textual.events import Key

from eunoe.system import disk
from eunoe.text import i18n
from eunoe.ui.tui import base_screen
from eunoe.ui.tui.app import EunoeApp


def async_test(test):
    """Make an async test a plain one, and mark it slow."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        gc.disable()  # Textual makes so many objects that sweeping pytest's heap with them is much of a test's time
        try:
            asyncio.run(test(*arguments, **fixtures))
        finally:
            gc.enable()

    return pytest.mark.slow(run)


class User:
    """Presses keys and reads the screen, as a user would."""

    def __init__(self, pilot):
        self.pilot, self.app, self.errors = pilot, pilot.app, []
        toast = self.app.toast

        def note(message, severity="information"):
            self.errors += [message] * (severity == "error")
            toast(message, severity)

        self.app.toast = note

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    async def press(self, *keys):
        """Press keys, and after each wait for the work that it started."""
        for key in keys:
            await self.pilot.press(key)
            await self.until(lambda: all(worker.is_finished for worker in self.app.workers))

    async def type(self, text):
        """Type a text all at once, without waiting for what a key starts."""
        for letter in text:
            self.app.post_message(Key({" ": "space", "#": "number_sign", "/": "slash"}.get(letter, letter), letter))
        await self.pilot.pause()

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def misses(self, text):
        await self.until(lambda: text not in self.screen)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}\n{self.errors}"
            await asyncio.sleep(0.03)


@asynccontextmanager
async def tui(*keys, size=(80, 24), **options):
    """Start the terminal UI, press the keys, and yield a `User`. An error left in its `errors` fails the test."""
    delay, base_screen.RECHECK_DELAY = base_screen.RECHECK_DELAY, 0
    try:
        async with EunoeApp(disk.locate_home(), os.getcwd(), **options).run_test(
            size=size, notifications=True
        ) as pilot:
            user = User(pilot)
            await user.until(lambda: user.app.screen.is_loaded or user.errors or user.app._notifications)
            await user.press(*keys)
            yield user
            assert not user.errors, user.errors
    finally:
        base_screen.RECHECK_DELAY = delay
        i18n.set_language("en")
