"""The SOCKS proxy through which all of the browser's traffic goes, so that it cannot reach private addresses."""

import asyncio
from collections import deque
from contextlib import closing, suppress
from ipaddress import ip_address

from eunoe.assistant.tools.address_guard import AddressGuard, PrivateAddress
from eunoe.errors import EunoeError, Unavailable

_CONNECT_SECONDS = 10  # for each address
_CONNECT, _NAME, _IPV4 = 1, 3, 1  # RFC 1928
_GRANTED, _DENIED = (bytes([5, code, 0, _IPV4, 0, 0, 0, 0, 0, 0]) for code in (0, 2))


class Proxy:
    """A SOCKS5 proxy on loopback that connects only to addresses that the guard has checked."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._tasks: set[asyncio.Task[None]] = set()
        self.refusals: deque[str] = deque(maxlen=50)  # Chromium does not say why a connection failed

    async def start(self) -> str:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                host, port = await _read_request(reader, writer)
            far_reader, far_writer = await self._connect(host, port)
            writer.write(_GRANTED)
            await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))
        except (EunoeError, OSError, EOFError, ValueError):
            writer.write(_DENIED)
        finally:
            writer.close()

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        try:
            addresses = await self._guard.addresses(host)
        except PrivateAddress as error:
            self.refusals.append(str(error))
            raise
        for address in addresses:
            with suppress(OSError):
                async with asyncio.timeout(_CONNECT_SECONDS):
                    return await asyncio.open_connection(address, port)
        raise Unavailable(f"{host} does not answer.")


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    version, methods = await reader.readexactly(2)
    if version != 5:
        raise ValueError("not SOCKS5")
    await reader.readexactly(methods)
    writer.write(b"\5\0")
    _, command, _, kind = await reader.readexactly(4)
    if command != _CONNECT:
        raise ValueError("not a connection")
    if kind == _NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
