"""The team server's ASGI application, and the process that serves it."""

import sys
import time
from collections.abc import Callable
from contextlib import closing

from prometheus_client import generate_latest
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eunoe.errors import EunoeError, NotFound
from eunoe.store import faults
from eunoe.sync.protocol import wire
from eunoe.team_server import database, sync_routes
from eunoe.team_server.dashboard import Dashboard
from eunoe.team_server.metrics import Metrics
from eunoe.team_server.service import Service, with_error_status
from eunoe.text import i18n
from eunoe.ui.http import errors, limits
from eunoe.ui.http.sockets import Address, listen
from eunoe.version import VERSION

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def build(service: Service) -> Starlette:
    """Assemble the application: health checks, metrics, the sync routes and the dashboard."""
    metrics, dashboard = service.metrics, Dashboard(service)

    async def alive(_: Request) -> Response:
        return JSONResponse({"status": "ok", "version": VERSION})

    async def health(request: Request) -> Response:
        try:
            await service.run(lambda db: database.value(db, "SELECT max(number) FROM migrations"), is_urgent=True)
        except EunoeError as error:
            return with_error_status(errors.as_json(error), error)
        return await alive(request)

    async def scrape(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type="text/plain; version=0.0.4")

    async def no_route(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        is_page = error.status_code == 404 and "text/html" in request.headers.get("accept", "")
        return dashboard.failure(NotFound()) if is_page else errors.as_json(error)

    own = [Route(wire.HEALTH, health), Route("/alive", alive), Route("/metrics", scrape)]
    routes = [*own, *sync_routes.routes(service), *dashboard.routes()]
    middleware = [Middleware(_Instrumentation, metrics), Middleware(limits.BufferedBody, wire.MAX_BODY_BYTES)]
    app = Starlette(routes=routes, middleware=middleware, exception_handlers={HTTPException: no_route})
    app.router.redirect_slashes = False  # behind a proxy, that would lead to plain HTTP
    return app


class _Instrumentation:
    """Middleware that counts and times requests, adds headers, and logs and answers an unexpected error."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        status, start = 0, time.monotonic()

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            with self.metrics.open.track_inprogress():
                await self.app(scope, receive, answer)
        except Exception as error:
            print(f"A request failed: {faults.cause(error)}", file=sys.stderr, flush=True)
            if not status:
                await errors.as_json(EunoeError("The server failed. Its log says where."))(scope, receive, answer)
        route = getattr(scope.get("route"), "path", "other")
        self.metrics.requests.labels(route, status).inc()
        return self.metrics.seconds.labels(route).observe(time.monotonic() - start)


def run(url: str, address: Address, rate: int, language: str, announce: Callable[[Address], None]) -> None:
    """Migrate the database, and run the team server until interrupted."""
    with database.connect(url):
        pass  # connecting runs the migrations
    with listen(address) as listening, closing(database.Pool(url)) as pool:
        app = build(Service(pool, rate, i18n.set_language(language)))
        announce(address._replace(port=listening.getsockname()[1]))
        limits.serve(app, listening)
