"""Authentication. Every request passes here first, whatever its path and wherever the server listens."""

import re
from collections.abc import Callable, Iterable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eunoe.ui.http.errors import Forbidden, Unauthorized, as_json
from eunoe.ui.http.security_headers import OF_LOCAL_SERVER
from eunoe.ui.web.credentials import SIGN_IN, Credentials

COOKIE = "eunoe"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_API = ("/tools", "/mcp", "/openapi.json")  # which a cookie does not open


class AuthMiddleware:
    """Middleware that checks Host, Origin and the bearer token or cookie, and adds security headers to the response."""

    def __init__(self, app: ASGIApp, keys: Credentials, names: Iterable[str], sign_in: Callable[[], Response]) -> None:
        self.app, self.keys, self.sign_in = app, keys, sign_in
        self.names = {*_LOOPBACK, *map(_host_name, names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(OF_LOCAL_SERVER)
            await send(message)

        request, answer = Request(scope), self.app
        try:
            self._check_host_and_origin(request)
            self._authenticate(request)
        except Forbidden as error:
            answer = as_json(error)
        except Unauthorized as error:
            answer = self.sign_in() if wants_page(request) else as_json(error)
        return await answer(scope, receive, send_with_headers)

    def _check_host_and_origin(self, request: Request) -> None:
        """Refuse an unknown Host header (DNS rebinding) and another site's Origin."""
        host = request.headers.get("host", "").lower()
        if _host_name(host) not in (*self.names, request.scope["server"][0]):
            raise Forbidden("This server is not known by that Host. Use its address, or start it with --allow-host.")
        own_origins = f"http://{host}", f"https://{host}"
        if any(origin.lower() not in own_origins for origin in request.headers.getlist("origin")):
            raise Forbidden("Requests from other sites are refused. Call from a script, or from Eunoe's own page.")

    def _authenticate(self, request: Request) -> None:
        """Raise unless the request has the bearer token, a page's cookie or a public path."""
        path: str = request.scope["path"]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if path in ("/health", SIGN_IN) or (scheme.lower() == "bearer" and self.keys.is_token(token)):
            return
        is_api = path.removeprefix(self.keys.base).startswith(_API)
        if is_api or not self.keys.is_cookie(request.cookies.get(COOKIE, ""), path):
            raise Unauthorized("Send `Authorization: Bearer TOKEN`, with the token that is in EUNOE_HOME/token.")
        if request.method not in ("GET", "HEAD") and "origin" not in request.headers:
            raise Forbidden("A form must say which site sent it. Send it from Eunoe's own page.")
        request.scope["root_path"] = self.keys.base


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _host_name(host: str) -> str:
    """Return a Host header's name in lower case, without its port, which a tunnel changes."""
    found = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::\d+)?", host)
    return (found[1] or found[2] if found else host).lower()
