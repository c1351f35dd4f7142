"""Limits on what a client can make a server hold: bytes, connections, threads and time."""

import asyncio
import socket
from collections.abc import Callable
from typing import TypeVar

import anyio
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from eunoe.errors import EunoeError
from eunoe.ui.http import errors

MAX_BODY = 2 << 20  # bytes; the longest memory is 1.2 MB when every character is escaped
MAX_HEAD = 128 << 10  # bytes; the longest query is 96 KB when every character is escaped
MAX_CONNECTIONS = 128
CLIENT_TIMEOUT = 10.0  # seconds to send a request's head, again for its body, and to take the answer
THREADS = 8
THREAD_TIMEOUT = 30.0  # seconds that a request waits for a thread

Result = TypeVar("Result")


class BufferedBody:
    """Middleware that reads a whole body, within limits of size and time, so that a slow client holds no thread."""

    def __init__(self, app: ASGIApp, max_bytes: int = MAX_BODY) -> None:
        self.app, self.max_bytes = app, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            waiting: list[Message] = [{"type": "http.request", "body": await self._read(Request(scope, receive))}]
        except ClientDisconnect:
            return None
        except EunoeError as error:
            return await errors.as_json(error)(scope, receive, send)

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self.app(scope, replay, send)

    async def _read(self, request: Request) -> bytes:
        too_large = errors.TooLarge(f"The request is over the limit of {self.max_bytes:,} bytes. Send less at a time.")
        if int(request.headers.get("content-length", 0)) > self.max_bytes:
            raise too_large
        body = bytearray()
        with anyio.move_on_after(CLIENT_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > self.max_bytes:
                    raise too_large
            return bytes(body)
        raise errors.TooSlow(f"The request did not arrive within {CLIENT_TIMEOUT:g} seconds. Send it again.")


class ThreadLimiter:
    """Runs work on a bounded number of threads, and raises `Overloaded` if none comes free in time."""

    def __init__(self, count: int = THREADS) -> None:
        self._free = anyio.Semaphore(count)

    async def run(self, work: Callable[[], Result]) -> Result:
        try:
            with anyio.fail_after(THREAD_TIMEOUT):
                await self._free.acquire()
        except TimeoutError:
            raise errors.Overloaded("The server is too busy, and nothing was changed. Try again.") from None
        try:
            return await anyio.to_thread.run_sync(work)
        finally:
            self._free.release()


class _Connection(H11Protocol):
    """uvicorn's protocol, with a limit on connections and a timeout for a client that is slow to send or read."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()
        if len(self.connections) > 2 * MAX_CONNECTIONS:
            transport.abort()
        elif len(self.connections) > MAX_CONNECTIONS:
            error = errors.Overloaded(f"The server has its limit of {MAX_CONNECTIONS} connections. Try again.")
            self.app = errors.as_json(error)

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(CLIENT_TIMEOUT, self._expire)

    def _expire(self) -> None:
        is_answering = self.cycle and not self.cycle.response_complete and not self.flow.write_paused
        if is_answering:
            self._restart_timer()
        else:
            self.transport.abort()


def serve(app: ASGIApp, listening: socket.socket) -> None:
    """Serve an app with uvicorn until interrupted. Requests are not logged, since their URLs hold search queries."""
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="on",
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        h11_max_incomplete_event_size=MAX_HEAD,
        timeout_graceful_shutdown=int(CLIENT_TIMEOUT),
    )
    uvicorn.Server(config).run([listening])
