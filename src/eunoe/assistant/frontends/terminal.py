"""The assistant on a terminal, or on standard input with a message on each line."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from eunoe.assistant import app, guest_migration, shell_approval
from eunoe.assistant.app import Assistant
from eunoe.assistant.config import Config
from eunoe.assistant.users import OWNER
from eunoe.text import display


class Terminal:
    """The frontend that reads standard input and prints replies."""

    def __init__(self, show: Callable[[str], None], remark: Callable[[str], None]) -> None:
        self._show, self._remark, self._is_person = show, remark, sys.stdin.isatty()
        self._lines, self._asking = asyncio.Queue[str | None](), asyncio.Lock()
        self._answer: asyncio.Future[bool] | None = None

    def senders(self, chat: int, text: str) -> list[Callable[[], Awaitable[None]]]:
        async def show() -> None:
            self._show(display.lines(text))

        return [show]

    async def send_file(self, chat: int, path: Path, caption: str) -> None:
        self._show(display.line(f"File: {path} {caption}"))

    async def approve(self, chat: int, command: str) -> bool:
        if not self._is_person:  # a line that was written before the command was seen is no answer to it
            self._remark("A command was refused: there is no sandbox, and no terminal to ask on.")
            return False
        async with self._asking:
            self._remark(f"{shell_approval.escape_invisible(command)}\n{shell_approval.QUESTION} [y/N]")
            self._answer = asyncio.get_running_loop().create_future()
            with suppress(TimeoutError):
                async with asyncio.timeout(shell_approval.TIMEOUT):
                    return await self._answer
        return False

    async def show_typing(self, chat: int) -> None:
        if self._is_person:
            self._remark("Thinking…")

    async def listen(self, assistant: Assistant) -> None:
        """Pass input lines to the assistant, then wait for its work to end. A piped line waits for the last reply."""
        bus = assistant.services.bus
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        if self._is_person:
            self._remark("Write a message, or /help. Ctrl-D ends.")
        while (line := await self._lines.get()) is not None:
            if self._answer and not self._answer.done():
                self._answer.set_result(line.lower() in ("y", "yes"))
                if line.lower() in ("y", "yes", "n", "no"):
                    continue
            if not self._is_person:
                await bus.wait_for(lambda: not assistant.is_busy(OWNER))
            if line:
                assistant.receive(OWNER, line)
        self._is_person = False
        if self._answer and not self._answer.done():
            self._answer.set_result(False)
        await bus.wait_for(lambda: not assistant.is_busy(OWNER, or_subagents=True))
        if any(item.kind == "reminder" for item in assistant.services.agenda.items(OWNER)):
            self._remark("Reminders come only while `eunoe assistant run` or `eunoe assistant chat` is running.")

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """Queue the lines of stdin, read from a duplicate: Python cannot exit while a thread reads `sys.stdin`."""
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError), open(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace") as lines:
                for line in lines:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line.strip())
            loop.call_soon_threadsafe(self._lines.put_nowait, None)


async def serve(home: str, chosen: Config, show: Callable[[str], None], remark: Callable[[str], None]) -> None:
    """Run the assistant on the terminal, as the owner: whoever has this terminal can read the owner's home."""
    guest_migration.move_guests_out(home)
    frontend = Terminal(show, remark)
    await app.serve(home, chosen, frontend, [OWNER], frontend.listen)
