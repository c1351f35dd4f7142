"""Authentication on the team server: by a bearer token, or by the session that signing in to the dashboard starts."""

import secrets
from typing import NamedTuple

from eunoe.system import clock
from eunoe.team_server import audit, rate_limit
from eunoe.team_server.accounts import hash_secret
from eunoe.team_server.database import Connection, rows
from eunoe.ui.http.errors import Forbidden, Unauthorized

SESSION_SECONDS = 8 * clock.HOUR

_VALID = """SELECT id, name, is_service FROM tokens JOIN users ON name = "user"
            WHERE revoked_at IS NULL AND expires_at > now() AND NOT is_disabled"""


class Member(NamedTuple):
    """The authenticated user of a request."""

    token_id: int
    name: str
    is_service: bool


def by_token(db: Connection, token: str, rate: int) -> Member:
    """Return the member who has a bearer token, or raise. The request counts against their `rate` a minute."""
    return _authenticate(db, "hash = %s", token, rate)


def by_session(db: Connection, cookie: str, rate: int) -> Member:
    """Return the member who has a dashboard cookie, or raise. The request counts against their token's `rate`."""
    where = "id = (SELECT token_id FROM sessions s WHERE s.hash = %s AND s.expires_at > now())"
    return _authenticate(db, where, cookie, rate)


def _authenticate(db: Connection, where: str, secret: str, rate: int) -> Member:
    """Return the member whose valid token or cookie this is, or raise. Count the request for the rate limit."""
    if not (found := rows(db, f"{_VALID} AND {where}", hash_secret(secret))):
        raise Unauthorized("The server does not know that token, or it has been revoked or has expired.")
    member = Member(*found[0])
    rate_limit.count_request(db, member.token_id, rate)
    return member


def begin_session(db: Connection, member: Member) -> str:
    """Start a dashboard session and return its cookie, deleting expired sessions. Refuse a service account."""
    if member.is_service:
        raise Forbidden("That token is a service account's. Sign in with your own.")
    cookie = secrets.token_urlsafe(32)
    db.execute("DELETE FROM sessions WHERE expires_at < now()")
    sql = "INSERT INTO sessions VALUES (%s, %s, now() + make_interval(secs => %s))"
    db.execute(sql, [hash_secret(cookie), member.token_id, SESSION_SECONDS])
    audit.record(db, member.name, "sign in", f"token {member.token_id}")
    return cookie


def end_session(db: Connection, cookie: str) -> None:
    db.execute("DELETE FROM sessions WHERE hash = %s", [hash_secret(cookie)])
