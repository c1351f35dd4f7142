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

from eunoe import settings
from eunoe.embeddings import worker_client
from eunoe.errors import EunoeError
from eunoe.text import i18n
from eunoe.ui.http import errors, limits
from eunoe.ui.web import api, auth, openapi
from eunoe.ui.web.credentials import Credentials
from eunoe.ui.web.pages import page_request, routing, sign_in
from eunoe.ui.web.service import Service


def build(service: Service, keys: Credentials, names: list[str], started: Callable[[], None]) -> Starlette:
    """Build the ASGI application. `names` are the host names that it answers to, besides its addresses."""
    threads, description = limits.ThreadLimiter(), openapi.document(service.tools)
    mcp = api.mcp_manager(service, threads)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            started()
            yield

    async def describe(_: Request) -> Response:
        return JSONResponse(description)

    async def http_error(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException | EunoeError)
        if isinstance(error, HTTPException) and auth.wants_page(request):
            return page_request.render_failure(service, request, error.status_code)
        return errors.as_json(error)

    authentication = Middleware(auth.AuthMiddleware, keys, names, lambda: sign_in.form(service))
    return Starlette(
        routes=[
            *api.routes(service, threads),
            Route("/openapi.json", describe),
            Route("/mcp", StreamableHTTPASGIApp(mcp), methods=["POST"]),
            *sign_in.routes(service, keys),
            *routing.routes(service, threads),
        ],
        middleware=[authentication, Middleware(limits.BufferedBody)],
        exception_handlers={HTTPException: http_error, EunoeError: http_error},
        lifespan=lifespan,
    )


def run(
    service: Service, keys: Credentials, sock: socket.socket, names: list[str], started: Callable[[], None]
) -> None:
    """Run the web server until it is interrupted or terminated. Calls that have begun are finished first."""
    chosen = settings.load(service.home)
    i18n.set_language(chosen.interface)
    worker_client.wake(service.home, chosen)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again when it has stopped
    with suppress(KeyboardInterrupt):
        limits.serve(build(service, keys, names, started), sock)
