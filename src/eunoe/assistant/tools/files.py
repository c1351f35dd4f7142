"""The tools that read, change, find and send files. Their docstrings are what the model is told."""

import asyncio
import os
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from eunoe.assistant.tools.confined_files import ConfinedFolder
from eunoe.assistant.tools.context import ToolContext
from eunoe.assistant.tools.result_format import MAX_RESULT
from eunoe.errors import Invalid
from eunoe.system import disk
from eunoe.text import display, encoding

MAX_BYTES = 20_000_000  # as much as Telegram lets a bot receive
MAX_SENT_BYTES = 50_000_000  # and send
SEARCH_SECONDS = 20
_MAX_LINES = 2000
_MAX_FOUND = 200
_AROUND = 150  # characters either side of a match
_UNSEARCHED = (".git", ".venv", "node_modules", "__pycache__")
_SENT_KEPT = 7 * 86400  # seconds


class FileTools:
    """The file tools, confined to the workspace."""

    def __init__(self, context: ToolContext) -> None:
        self._context, self._folder = context, ConfinedFolder(context.workspace)

    async def read_file(self, path: str, line: int = 1) -> str:
        """Read a text file in the workspace, from a line on."""
        lines = await asyncio.to_thread(self._lines, path)
        if line > max(len(lines), 1):
            raise Invalid(f"{path} has {display.count(len(lines), 'line')}. Start earlier.")
        return _page(lines, line, "line") or "(empty)"

    async def write_file(self, path: str, text: str) -> str:
        """Create or replace a file."""
        data = text.encode(errors="replace")
        await asyncio.to_thread(self._folder.write, path, data)
        return f"Wrote {display.size(len(data))}."

    async def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        return await asyncio.to_thread(self._edit, path, old, new)

    async def list_files(self, path: str = ".", start: int = 1) -> str:
        """List a folder."""
        entries = await asyncio.to_thread(self._folder.entries, path)
        return _page([name + _suffix(found) for name, found in entries], start, "start") or "(nothing)"

    async def grep(self, pattern: str, path: str = ".", glob: str = "*") -> str:
        """Search files by regular expression; lower case matches either case."""
        stop = threading.Event()
        try:
            return await asyncio.to_thread(self._grep, pattern, path, glob, stop)
        finally:
            stop.set()

    async def send_file(self, path: str, caption: str = "") -> str:
        """Send the user a file or picture."""
        await self._context.send_file(await asyncio.to_thread(self._copy_for_sending, path), caption)
        return "Sent."

    def _read_text(self, path: str) -> tuple[str, bytes]:
        """Return a workspace file's text and its bytes. Raises if it is binary, too large or cannot be decoded."""
        data = self._folder.read(path, MAX_BYTES)
        if "\0" in encoding.decode(data[:8000], "replace"):
            raise Invalid(f"{path} is not text. Use the shell on it.")
        try:
            return encoding.decode(data), data
        except UnicodeDecodeError:
            raise Invalid(f"{path} is not saved as UTF-8. Use the shell on it, or convert it with iconv.") from None

    def _lines(self, path: str) -> list[str]:
        text = self._read_text(path)[0].replace("\r\n", "\n")
        return text.removesuffix("\n").split("\n") if text else []

    def _edit(self, path: str, old: str, new: str) -> str:
        with self._folder.write_lock:
            text, data = self._read_text(path)
            if "\r\n" in text:  # which reading does not show
                crlf = [each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new)]
                old, new = crlf if crlf[0] in text else (old, new)
            if not old or old not in text:
                raise Invalid(f"That text is not in {path}. Read the file, and copy the text exactly.")
            if text.find(old) != text.rfind(old):
                raise Invalid(f"That text is in {path} more than once. Give more of what is around it.")
            self._folder.write(path, encoding.encode(text.replace(old, new), like=data))
        return "Edited."

    def _grep(self, pattern: str, path: str, glob: str, stop: threading.Event) -> str:
        import regex

        try:
            wanted = regex.compile(pattern, regex.IGNORECASE if pattern == pattern.lower() else 0)
        except regex.error as error:
            raise Invalid(f"That is not a regular expression: {error}. Escape what is meant literally.") from None
        deadline, found, unread = time.monotonic() + SEARCH_SECONDS, list[str](), 0

        def time_left() -> float:
            if stop.is_set() or (seconds := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            return seconds

        try:
            for name in self._walk(path):
                time_left()
                if not PurePosixPath(name).match(glob.replace("**/", "") or "*"):
                    continue
                try:
                    lines = self._lines(name)
                except (Invalid, OSError):
                    unread += 1
                    continue
                for number, line in enumerate(lines, 1):
                    if match := wanted.search(line, timeout=time_left(), concurrent=True):
                        near = line[max(match.start() - _AROUND, 0) : match.start() + _AROUND]
                        found.append(display.source_line(f"{name}:{number}: {near}"))
                        if len(found) == _MAX_FOUND or sum(map(len, found)) > MAX_RESULT:
                            return "\n".join([*found, "[There may be more. Narrow the pattern, path or glob.]"])
        except TimeoutError:
            found.append(f"[Stopped after {SEARCH_SECONDS} s. Simplify the pattern, or narrow the path.]")
        found = found or ["No matches."]
        if unread:
            found.append(f"[Not searched: {display.count(unread, 'file')}, binary, special, too large or not UTF-8.]")
        return "\n".join(found)

    def _walk(self, path: str) -> Iterator[str]:
        waiting = [self._folder.inside(path).as_posix()]
        with suppress(NotADirectoryError):
            self._folder.entries(path)  # fails if there is no such thing
        while waiting:
            name = waiting.pop()
            try:
                entries = self._folder.entries(name)
            except (Invalid, OSError):
                yield name
                continue
            waiting += [
                str(PurePosixPath(name, each))
                for each, found in reversed(entries)
                if each not in _UNSEARCHED and not stat.S_ISLNK(found.st_mode)
            ]

    def _copy_for_sending(self, path: str) -> Path:
        """Return a private copy of a file to send, which no command can swap for a link. Deletes week-old copies."""
        sent = self._context.private / "sent"
        disk.make_folder(str(sent))
        for old in sent.iterdir():
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _SENT_KEPT:
                    shutil.rmtree(old)
        if not (data := self._folder.read(path, MAX_SENT_BYTES)):
            raise Invalid(f"{path} is empty. Write it first.")
        copy = Path(tempfile.mkdtemp(dir=sent), self._folder.inside(path).name)
        with open(copy, "xb", opener=disk.open_private) as kept:
            kept.write(data)
        return copy


def _suffix(found: os.stat_result) -> str:
    if stat.S_ISREG(found.st_mode):
        return f" ({display.size(found.st_size)})"
    return "/" if stat.S_ISDIR(found.st_mode) else " (link)" if stat.S_ISLNK(found.st_mode) else " (special)"


def _page(lines: list[str], first: int, argument: str) -> str:
    first, shown, room = max(first, 1), list[str](), MAX_RESULT
    for line in lines[first - 1 : first - 1 + _MAX_LINES]:
        if shown and len(line) > room:
            break
        shown.append(display.source_line(line[:MAX_RESULT]))
        if len(line) > MAX_RESULT:
            shown[-1] += f"\n[This line has {len(line):,} characters. Use the shell for the rest.]"
        room -= len(line) + 1
    if (following := first + len(shown)) <= len(lines):
        shown.append(f"[{len(lines) - following + 1:,} more. Call again with {argument}={following}.]")
    return "\n".join(shown)
