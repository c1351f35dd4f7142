"""The team server's read-only web pages. They accept only a session's cookie."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from eunoe.errors import EunoeError, NotFound
from eunoe.memories import kinds
from eunoe.sync.protocol import server_url
from eunoe.team_server import auth, dashboard_queries, projects
from eunoe.team_server.database import Connection
from eunoe.team_server.service import Service, with_error_status
from eunoe.ui.http.errors import Forbidden, Unauthorized
from eunoe.ui.http.rendering import PageRenderer

COOKIE = "eunoe_team"
_PLAIN_HTTP = "Over plain HTTP, others on the network can read the token. Open this page with https://."
_TYPES = [each for each in kinds.TYPES if each not in kinds.NEVER_SHARED]

View = tuple[str, dict[str, Any]]  # a template and its values
Endpoint = Callable[[Request], Awaitable[Response]]


def _link(project: str, uid: str = "", **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    path = f"/projects/{quote(project, safe='')}/{uid}".removesuffix("/")
    return f"{path}?{given}" if given else path


def _projects(db: Connection, user: str, request: Request) -> View:
    found = [(each, dashboard_queries.count(db, each.id)) for each in projects.granted(db, user)]
    return "projects.html", {"project": None, "projects": found}


def _memories(db: Connection, user: str, request: Request) -> View:
    project = projects.require_readable(db, user, request.path_params["project"])
    query, type, typed = (request.query_params.get(name, "").strip() for name in ("q", "type", "page"))
    number = max(1, int(typed)) if typed.isdecimal() and len(typed) < 9 else 1
    page = dashboard_queries.page(db, project.id, number, query, type)
    return "memories.html", {"project": project, "page": page, "number": number, "query": query, "type": type}


def _memory(db: Connection, user: str, request: Request) -> View:
    project = projects.require_readable(db, user, request.path_params["project"])
    memory, links = dashboard_queries.with_links(db, project.id, request.path_params["memory"])
    return "memory.html", {"project": project, "memory": memory, "links": links}


class Dashboard:
    """The dashboard's routes: its pages, and signing in and out."""

    def __init__(self, service: Service) -> None:
        self._service, self._site = service, PageRenderer(__package__, link=_link, TYPES=_TYPES)

    def routes(self) -> list[Route]:
        return [
            Route("/", self._page(_projects)),
            Route("/projects/{project}", self._page(_memories)),
            Route("/projects/{project}/{memory}", self._page(_memory)),
            Route("/sign-in", self._with_error_pages(self._sign_in), methods=["POST"]),
            Route("/sign-out", self._with_error_pages(self._sign_out), methods=["POST"]),
        ]

    def failure(self, error: EunoeError) -> Response:
        """Render an error as a page."""
        message = "" if isinstance(error, NotFound) else str(error)
        return with_error_status(self._site.page("failure.html", self._service.language, {"message": message}), error)

    def _page(self, show: Callable[[Connection, str, Request], View]) -> Endpoint:
        def render(db: Connection, request: Request) -> Response:
            user = auth.by_session(db, request.cookies.get(COOKIE, ""), self._service.rate).name
            template, values = show(db, user, request)
            return self._site.page(template, self._service.language, values | {"user": user})

        return self._with_error_pages(lambda request: self._service.run(lambda db: render(db, request)))

    def _with_error_pages(self, answer: Endpoint) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            try:
                return await answer(request)
            except Unauthorized as error:
                if not _is_secure(request):  # once the form has been sent, it is too late to refuse
                    return self.failure(Forbidden(_PLAIN_HTTP))
                is_refused = request.method == "POST"
                back = request.query_params.get("back", "") if is_refused else quote(request.scope["path"])
                values = {"is_refused": is_refused, "action": f"/sign-in?{urlencode({'back': back})}"}
                return with_error_status(self._site.page("sign_in.html", self._service.language, values), error)
            except EunoeError as error:
                return self.failure(error)

        return endpoint

    async def _sign_in(self, request: Request) -> Response:
        is_secure = _require_own_origin(request).startswith("https:")
        token = parse_qs((await request.body())[:1000].decode(errors="replace")).get("token", [""])[0].strip()
        rate = self._service.rate
        cookie = await self._service.run(lambda db: auth.begin_session(db, auth.by_token(db, token, rate)))
        back = request.query_params.get("back", "")
        response = RedirectResponse(back if back.startswith("/projects/") else "/", 303)
        # Lax, so that a link in a chat opens. Nothing is changed by a GET.
        max_age = int(auth.SESSION_SECONDS)
        response.set_cookie(COOKIE, cookie, max_age, secure=is_secure, httponly=True, samesite="lax")
        return response

    async def _sign_out(self, request: Request) -> Response:
        _require_own_origin(request)
        await self._service.run(lambda db: auth.end_session(db, request.cookies.get(COOKIE, "")))
        response = RedirectResponse("/", 303)
        response.delete_cookie(COOKIE, httponly=True, samesite="lax")
        return response


def _is_secure(request: Request) -> bool:
    """Return whether a request came over TLS or loopback, going by its headers."""
    headers = request.headers
    scheme = headers.get("x-forwarded-proto", "http").partition(",")[0]
    return "sec-fetch-site" in headers or server_url.is_secure(f"{scheme}://{headers.get('host', '')}")


def _require_own_origin(request: Request) -> str:
    """Return a form's origin, or raise unless it is this site and secure. A proxy may have changed Host."""
    origin, site = request.headers.get("origin", ""), request.headers.get("sec-fetch-site")
    if not (site == "same-origin" if site else origin.partition("://")[2] == request.headers.get("host")):
        raise Forbidden("Forms from other sites are refused. Use the dashboard's own page.")
    if not server_url.is_secure(origin):
        raise Forbidden(_PLAIN_HTTP)
    return origin
