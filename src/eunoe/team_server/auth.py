"""Authentication by bearer token or browser session, and each token's rate limit."""

import math
import secrets
from typing import NamedTuple

from eunoe.errors import Busy
from eunoe.system import clock
from eunoe.team_server import audit
from eunoe.team_server.accounts import hash_secret
from eunoe.team_server.database import Connection, rows
from eunoe.ui.http.errors import Forbidden, Unauthorized

SESSION_SECONDS = 8 * clock.HOUR

_VALID = """SELECT id, name, is_service FROM tokens JOIN users ON name = "user"
            WHERE revoked_at IS NULL AND expires_at > now() AND NOT is_disabled"""
_IS_NEW_MINUTE = "usage.since NOT BETWEEN now() - interval '1 minute' AND now() + interval '1 minute'"
_COUNT = f"""INSERT INTO usage VALUES (%s, now(), 1) ON CONFLICT (token_id) DO UPDATE
             SET since = CASE WHEN {_IS_NEW_MINUTE} THEN now() ELSE usage.since END,
                 requests = CASE WHEN {_IS_NEW_MINUTE} THEN 1 ELSE usage.requests + 1 END
             RETURNING requests, 60 - date_part('epoch', now() - since)"""


class RateLimited(Busy):
    """A token has used up its requests for this minute."""

    code = "too_often"

    def __init__(self, rate: int, seconds: int) -> None:
        super().__init__(f"This token has made its {rate:,} requests for the minute. Try again in {seconds} seconds.")
        self.seconds = seconds


class Member(NamedTuple):
    """The authenticated user of a request."""

    token_id: int
    name: str
    is_service: bool


def by_token(db: Connection, token: str, rate: int) -> Member:
    """Authenticate a bearer token, and count the request against `rate`."""
    return _authenticate(db, "hash = %s", token, rate)


def by_session(db: Connection, cookie: str, rate: int) -> Member:
    """Authenticate a dashboard session's cookie, which is valid only while its token is."""
    where = "id = (SELECT token_id FROM sessions s WHERE s.hash = %s AND s.expires_at > now())"
    return _authenticate(db, where, cookie, rate)


def _authenticate(db: Connection, where: str, secret: str, rate: int) -> Member:
    """Return the member with this secret, or raise. The request counts against the rate limit even if it fails."""
    if not (found := rows(db, f"{_VALID} AND {where}", hash_secret(secret))):
        raise Unauthorized("The server does not know that token, or it has been revoked or has expired.")
    member = Member(*found[0])
    ((requests, left),) = rows(db, _COUNT, member.token_id)
    db.commit()
    if requests > rate:
        raise RateLimited(rate, max(1, math.ceil(left)))
    return member


def begin_session(db: Connection, member: Member) -> str:
    """Start a dashboard session, and return its cookie."""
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
