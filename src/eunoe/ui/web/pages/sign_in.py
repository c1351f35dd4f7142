"""Signing a browser in, by a link or with the token, and out."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from eunoe.errors import Invalid
from eunoe.ui.web.auth import COOKIE
from eunoe.ui.web.credentials import COOKIE_SECONDS, SIGN_IN, Credentials
from eunoe.ui.web.pages import page_request
from eunoe.ui.web.service import Service


def form(service: Service, refused: str = "") -> Response:
    """Render the sign-in page. `refused` is "code" or "token" after a failed attempt."""
    response = page_request.render_standalone(service, "sign_in.html", 401, refused=refused, action=SIGN_IN)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def routes(service: Service, keys: Credentials) -> list[Route]:
    def signed_in(project: str | None = None) -> Response:
        response = RedirectResponse(f"{keys.base}/" + (f"?{urlencode({'project': project})}" if project else ""), 303)
        max_age = int(COOKIE_SECONDS)
        response.set_cookie(COOKIE, keys.cookie(), max_age, path=keys.base, httponly=True, samesite="strict")
        return response

    async def by_link(request: Request) -> Response:
        if not (code := request.query_params.get("code")):
            return form(service)
        return signed_in(request.query_params.get("project")) if keys.redeem(code) else form(service, "code")

    async def by_token(request: Request) -> Response:
        with suppress(Invalid):
            if keys.is_token(page_request.parse_form(await request.body()).get("token", "")):
                return signed_in()
        return form(service, "token")

    async def sign_out(_: Request) -> Response:
        response = RedirectResponse(SIGN_IN, 303)
        response.delete_cookie(COOKIE, keys.base, httponly=True, samesite="strict")
        return response

    return [
        Route(SIGN_IN, by_link),
        Route(SIGN_IN, by_token, methods=["POST"]),
        Route("/sign-out", sign_out, methods=["POST"]),
    ]
