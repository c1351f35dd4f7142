"""Building and running the server: authentication, then the limits, then the API, MCP and the pages."""

import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from eunoe import i18n, settings
from eunoe.models import client
from eunoe.web import api, gate, limits, openapi, refusals
from eunoe.web.keys import Keys
from eunoe.web.pages import signing, table, visits
from eunoe.web.service import Service


def build(service: Service, keys: Keys, names: list[str], started: Callable[[], None]) -> Starlette:
    """Build the ASGI application. `names` are the host names that it answers to, besides its addresses."""
    threads, description = limits.Threads(), openapi.document(service.tools)
    mcp = api.over_mcp(service, threads)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            started()
            yield

    async def describe(_: Request) -> Response:
        return JSONResponse(description)

    async def unrouted(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if gate.wants_page(request):
            return visits.unrouted(service, request, error)
        return refusals.as_json(error)

    return Starlette(
        routes=[
            *api.routes(service, threads),
            Route("/openapi.json", describe),
            Route("/mcp", StreamableHTTPASGIApp(mcp), methods=["POST"]),
            *signing.routes(service, keys),
            *table.routes(service, threads),
        ],
        middleware=[Middleware(gate.Gate, keys, names, lambda: signing.form(service)), Middleware(limits.WholeBody)],
        exception_handlers={HTTPException: unrouted},
        lifespan=lifespan,
    )


def run(service: Service, keys: Keys, listening: socket.socket, names: list[str], started: Callable[[], None]) -> None:
    """Serve until interrupted or terminated. Calls that have begun are finished first."""
    chosen = settings.load(service.home)
    i18n.use(chosen.interface)
    client.wake(service.home, chosen)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again when it has stopped
    with suppress(KeyboardInterrupt):
        limits.serve(build(service, keys, names, started), listening)
