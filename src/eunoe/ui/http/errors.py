"""HTTP errors: their classes, the status of each, and their one JSON shape."""

from collections.abc import Mapping
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from eunoe.errors import Busy, EunoeError, Invalid, NotFound, Unavailable
from eunoe.text import display


class Unauthorized(Invalid):
    """The request has no valid credentials."""

    code = "unauthorized"


class Forbidden(Invalid):
    """The request is not allowed from this sender or site."""

    code = "forbidden"


class TooSlow(Invalid):
    """The request's body did not arrive in time."""

    code = "too_slow"


class TooLarge(Invalid):
    """The request's body is larger than the server accepts."""

    code = "too_large"


class Overloaded(Busy):
    """The server has no free thread or connection."""

    code = "overloaded"


STATUSES: dict[type[Exception], int] = {
    Invalid: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    TooSlow: 408,
    TooLarge: 413,
    EunoeError: 500,
    Busy: 503,
    Unavailable: 503,
}


def status(error: EunoeError) -> int:
    """Return the HTTP status code for an error's class."""
    return next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)


def headers(error: EunoeError) -> dict[str, str]:
    """Return the response headers that an error needs, such as Retry-After."""
    if isinstance(error, Unauthorized):
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(error, TooSlow | Overloaded):
        return {"Connection": "close", "Retry-After": "1"}
    return {"Retry-After": "1"} if isinstance(error, Busy) else {}


def as_json(error: EunoeError | HTTPException) -> JSONResponse:
    if isinstance(error, HTTPException):
        return _json(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)
    return _json(status(error), error.code, str(error), headers(error))


def _json(status: int, code: str, message: str, headers: Mapping[str, str] | None) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": display.lines(message)}}, status, headers)
