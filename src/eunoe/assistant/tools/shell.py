"""The shell: in a sandbox, or else with the user's approval of each command."""

import asyncio
import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, STDOUT

from eunoe.assistant.tools import sandbox
from eunoe.assistant.tools.context import ToolContext
from eunoe.assistant.tools.result_format import MAX_RESULT
from eunoe.errors import Invalid
from eunoe.text import display

MAX_SECONDS = 600
FLOOD = 100_000_000  # bytes of output, after which a command is taken to be stuck in a loop
_HEAD, _TAIL = MAX_RESULT // 3, MAX_RESULT * 2 // 3  # errors and totals come last


class _Output(asyncio.SubprocessProtocol):
    """Collects a command's output, keeping only its start and its end."""

    def __init__(self) -> None:
        self.kept, self.size = bytearray(), 0
        self.ended, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.size += len(data)
        self.kept += data
        del self.kept[_HEAD:-_TAIL]
        if self.size > FLOOD:
            self.ended.set()

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def text(self) -> str:
        cut = self.size - len(self.kept)
        gap = f"\n[{cut:,} bytes cut. To see them, send the output to a file and read that.]\n" if cut else ""
        text = (self.kept[:_HEAD] + gap.encode() + self.kept[_HEAD:]).decode(errors="replace")
        return "\n".join(map(display.source_line, re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text).rstrip().splitlines()))


class Shell:
    """The shell tool, which runs each command in the workspace with a timeout and bounded output."""

    def __init__(self, context: ToolContext) -> None:
        self._context, self._workspace = context, context.workspace.resolve()
        self._environment = sandbox.environment(self._workspace)
        self._wrapper: list[str] = []

    @property
    def description(self) -> str:
        network = "" if self._context.shell_network else ", without network"
        return f"Run a bash command in the workspace{network}. Only files outlast it."

    async def shell(self, command: str, seconds: int = 120) -> str:  # no docstring: a model is told `description`
        if not await self.is_sandboxed():
            if not all(each.isprintable() or each in "\n\t" for each in command):
                raise Invalid("The user must approve this command, and it has invisible characters. Escape them.")
            if not await self._context.approve(command):
                raise Invalid("The user did not approve that command. Do not try it another way.")
        seconds = min(max(seconds, 1), MAX_SECONDS)
        status, output = await self._run(self._wrapper, command, seconds)
        if output.size > FLOOD:
            end = f"[Stopped after {display.size(FLOOD)} of output.]"
        elif status is None:
            end = f"[Stopped after {seconds} s. `seconds` may be up to {MAX_SECONDS}.]"
        else:
            end = f"[Exit status {status}.]" if status else ""
        return "\n".join(filter(None, [output.text(), end])) or "(no output)"

    async def is_sandboxed(self) -> bool:
        """Return whether the sandbox works, by running a command in it, and if so use it for later commands."""
        if not self._wrapper and (wrapper := sandbox.wrapper(self._workspace, network=self._context.shell_network)):
            with suppress(OSError):
                if (await self._run(wrapper, "true", 20))[0] == 0:
                    self._wrapper = wrapper
        return bool(self._wrapper)

    async def _run(self, wrapper: list[str], command: str, seconds: int) -> tuple[int | None, _Output]:
        path = self._environment.get("PATH")
        program = shutil.which("bash", path=path) or shutil.which("sh", path=path)
        if not program:
            raise Invalid("This machine has no bash. Ask the user to install it.")
        start = partial(asyncio.get_running_loop().subprocess_exec, _Output, *wrapper, program, "-c", command)
        transport, output = await start(
            stdin=DEVNULL, stderr=STDOUT, cwd=self._workspace, env=self._environment, start_new_session=True
        )
        try:
            await _wait_for(seconds, output.ended)
            return transport.get_returncode(), output
        finally:
            _kill(transport.get_pid(), is_running=transport.get_returncode() is None)
            try:
                await _wait_for(2, output.closed)  # outside a sandbox, a daemon may keep the pipe
            finally:
                transport.close()


async def _wait_for(seconds: int, event: asyncio.Event) -> None:
    """Wait for an event or a timeout. Python 3.11's `wait_for` loses a cancellation that comes with the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _kill(pid: int, *, is_running: bool) -> None:
    """Kill a process group, and the children that have left the group."""
    import psutil

    family = []
    with suppress(psutil.Error):
        family = [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)] if is_running else []
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    for each in family:
        with suppress(psutil.Error):
            each.kill()
