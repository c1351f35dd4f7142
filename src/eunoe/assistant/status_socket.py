"""A loopback socket that gives the console the running assistant's load and last prompt (never stored on disk)."""

import asyncio
import hmac
import json
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec
import psutil

from eunoe.assistant import config
from eunoe.history import turn_tombstones
from eunoe.store.append_log import TOMBSTONES
from eunoe.system import clock, disk

_TIMEOUT = 10  # seconds


class PromptSection(NamedTuple):
    """One section of a prompt, as the console shows it."""

    kind: str
    text: str
    tokens: int  # estimated
    mark: str = ""  # how long a provider is asked to cache all up to here


class SentPrompt(NamedTuple):
    """A prompt that was sent to a model."""

    model: str
    pieces: list[PromptSection]
    sent_at: float


class LiveStatus(msgspec.Struct):
    """What the running assistant reports about itself."""

    started_at: float
    memory: int  # bytes
    processor: float  # percent of one core, since the last query
    actors: dict[str, bool]  # whether each is at work
    sent: SentPrompt | None


async def serve(home: str, states: Callable[[], dict[str, bool]], sent: dict[str, SentPrompt]) -> None:
    """Answer status queries until cancelled, from whoever can read the key in the assistant's folder."""
    key, process, started_at = secrets.token_hex(16), psutil.Process(), clock.now()
    process.cpu_percent()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError):
            async with asyncio.timeout(_TIMEOUT):
                if hmac.compare_digest(await reader.readexactly(len(key)), key.encode()):
                    last = sent.get("cortex")
                    erased_at = max(TOMBSTONES.modified_at(home), turn_tombstones.LOG.modified_at(home))
                    last = last if last and last.sent_at > erased_at else None  # an earlier one may hold erased text
                    status = LiveStatus(started_at, process.memory_info().rss, process.cpu_percent(), states(), last)
                    writer.write(json.dumps(msgspec.structs.asdict(status)).encode())
                    await writer.drain()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        disk.write(_address_file(home), f"{server.sockets[0].getsockname()[1]} {key}")
        try:
            await asyncio.Event().wait()
        finally:
            disk.remove(_address_file(home))


def query(home: str) -> LiveStatus | None:
    """Ask the running assistant for its status. Return None if none answers."""
    try:
        port, key = disk.read(_address_file(home)).split()
        with socket.create_connection(("127.0.0.1", int(port)), _TIMEOUT) as connection:
            connection.sendall(key.encode())
            return msgspec.json.decode(b"".join(iter(lambda: connection.recv(1 << 16), b"")), type=LiveStatus)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def _address_file(home: str) -> str:
    return str(config.folder(home) / "address")
