"""Users, service accounts and their tokens, as an administrator manages them."""

import hashlib
import re
import secrets
from typing import NamedTuple

from eunoe.errors import Invalid, NotFound
from eunoe.team_server import audit
from eunoe.team_server.database import Connection, rows, value
from eunoe.text import display, intake

_NAME = r"[a-z0-9][a-z0-9._@+-]{0,39}"  # plain letters, so that no name looks like another


class User(NamedTuple):
    """A user or service account, with the projects that it may write and read."""

    name: str
    is_service: bool
    is_disabled: bool
    writes: list[str]  # projects
    reads: list[str]


class Token(NamedTuple):
    """A token's details, without the secret."""

    id: int
    user: str
    label: str
    state: str
    created_at: float
    expires_at: float | None
    used_at: float | None


def hash_secret(secret: str) -> bytes:
    """Return the SHA-256 of a token or cookie. With 256 random bits, it needs no salt and no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def add(db: Connection, actor: str, name: str, *, is_service: bool = False) -> str:
    """Create a user or service account, and return its name in lower case. Raise if that is invalid or taken."""
    name = name.strip().lower()
    if not re.fullmatch(_NAME, name):
        raise Invalid("A name has up to 40 of a-z, 0-9 and ._@+-, and starts with a letter or a digit.")
    if not value(db, "INSERT INTO users VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1", name, is_service):
        raise Invalid(f"{name} is there already. `eunoe cloud admin token new {name}` makes another token.")
    audit.record(db, actor, "add service" if is_service else "add user", name)
    return name


def require(db: Connection, name: str) -> str:
    """Return a user's stored name, or raise NotFound."""
    if not (found := value(db, "SELECT name FROM users WHERE name = %s", intake.normalize(name).lower())):
        raise NotFound(f"There is no user {display.line(name, 60)}. `eunoe cloud admin user list` shows who there is.")
    return str(found)


def disable(db: Connection, actor: str, name: str, is_disabled: bool = True) -> str:
    name = require(db, name)
    db.execute("UPDATE users SET is_disabled = %s WHERE name = %s", [is_disabled, name])
    audit.record(db, actor, "disable user" if is_disabled else "enable user", name)
    return name


def list_users(db: Connection) -> list[User]:
    granted = """ARRAY(SELECT p.name FROM grants JOIN projects p ON p.id = project_id
                       WHERE "user" = u.name AND may_write = %s ORDER BY 1)"""
    sql = f"SELECT name, is_service, is_disabled, {granted}, {granted} FROM users u ORDER BY name"
    return [User(*row) for row in rows(db, sql, True, False)]


def issue_token(db: Connection, actor: str, user: str, label: str = "", days: int | None = None) -> tuple[int, str]:
    """Create a token, and return its id and the secret, which is stored only as a hash."""
    user, token = require(db, user), f"eunoe_{secrets.token_hex(32)}"
    label = intake.accept(label, "label", intake.MAX_NAME, required=False)
    sql = """INSERT INTO tokens (hash, "user", label, expires_at)
             VALUES (%s, %s, %s, coalesce(now() + make_interval(days => %s), 'infinity')) RETURNING id"""
    id = value(db, sql, hash_secret(token), user, label, days)
    audit.record(db, actor, "issue token", f"{id} for {user}")
    return id, token


def revoke_token(db: Connection, actor: str, id: int) -> None:
    sql = 'UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = %s RETURNING "user"'
    if not (user := value(db, sql, id)):
        raise NotFound(f"There is no token {id}. `eunoe cloud admin token list` shows their numbers.")
    audit.record(db, actor, "revoke token", f"{id} of {user}")


def list_tokens(db: Connection, user: str | None = None) -> list[Token]:
    sql = """SELECT id, "user", label,
                    CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN expires_at < now() THEN 'expired'
                         WHEN is_disabled THEN 'disabled' ELSE 'valid' END,
                    date_part('epoch', created_at), date_part('epoch', nullif(expires_at, 'infinity')),
                    date_part('epoch', since)
             FROM tokens JOIN users ON name = "user" LEFT JOIN usage ON token_id = id
             WHERE coalesce("user" = %s, true) ORDER BY id"""
    return [Token(*row) for row in rows(db, sql, user and require(db, user))]
