"""PostgreSQL: connecting, transactions, and bringing the tables up to date."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from eunoe.errors import Invalid, Unavailable
from eunoe.text import display

URL_VARIABLE = "EUNOE_DATABASE_URL"
CONNECTIONS = 8  # of one process
STATEMENT_TIMEOUT = 20  # seconds, including waits for locks; also for a process that idles in a transaction
_CONNECT_TIMEOUT = 3  # seconds
_MIGRATION_LOCK = 0x45756E6F65  # the advisory lock's key, which spells Eunoe
_OPTIONS: dict[str, Any] = {
    "application_name": "eunoe",
    "client_encoding": "UTF8",
    "connect_timeout": _CONNECT_TIMEOUT,
    "tcp_user_timeout": 2 * STATEMENT_TIMEOUT * 1000,
    "prepare_threshold": None,  # a query plan cached for a small project would be slow for a large one
}

Connection = psycopg.Connection[tuple[Any, ...]]


class DatabaseDown(Unavailable):
    """PostgreSQL cannot be reached, or has failed a statement."""

    code = "database_down"


def url_from_environment() -> str:
    """Return the database's URL from the environment, which other users cannot read. No error quotes it."""
    if not (url := os.environ.get(URL_VARIABLE, "").strip()):
        raise Invalid(f"Set {URL_VARIABLE} to the team's database, as in postgresql://eunoe:PASSWORD@localhost/eunoe.")
    try:
        conninfo_to_dict(url)
    except psycopg.Error:
        raise Invalid(f"{URL_VARIABLE} is no PostgreSQL address. Percent-encode the signs in its password.") from None
    return url


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """Connect to PostgreSQL, migrate it and open one transaction, for an administrator's command."""
    try:
        with psycopg.connect(url, **_OPTIONS) as db:
            _migrate(db)
            db.commit()
            yield db
    except psycopg.Error as error:
        message = display.line(str(error).partition("\n")[0], 300).rstrip(".")
        raise DatabaseDown(f"PostgreSQL: {message}. Check {URL_VARIABLE}, and that the database is running.") from None


def migrations() -> list[str]:
    """Return the SQL of every migration, in order. A released one is never edited."""
    files = sorted((resources.files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    return [file.read_text("utf-8") for file in files]


def _migrate(db: Connection) -> None:
    """Run the missing migrations in one transaction, one process at a time."""
    if value(db, "SHOW server_encoding") != "UTF8":
        raise Invalid("The database's encoding is not UTF8. Make one with `createdb -E UTF8 -T template0`.")
    db.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
    db.execute("CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, at timestamptz DEFAULT now())")
    done, known = value(db, "SELECT count(*) FROM migrations"), migrations()
    if done > len(known):
        raise Unavailable("A newer Eunoe has upgraded this database. Run that version, or restore a backup.")
    for number, statements in enumerate(known[done:], done + 1):
        db.execute(statements)
        db.execute("INSERT INTO migrations (number) VALUES (%s)", [number])


def value(db: Connection, sql: str, *values: object) -> Any:
    """Return the first value of a query's first row, or None."""
    row = db.execute(sql, values).fetchone()
    return row[0] if row else None


def rows(db: Connection, sql: str, *values: object) -> list[tuple[Any, ...]]:
    return db.execute(sql, values).fetchall()


class Pool(ConnectionPool[Connection]):
    """The pool of database connections of one server process."""

    def __init__(self, url: str) -> None:
        # Giving up soon keeps the pauses between attempts short. The next request starts again.
        limits: dict[str, Any] = {"min_size": 1, "timeout": _CONNECT_TIMEOUT, "reconnect_timeout": _CONNECT_TIMEOUT}
        super().__init__(url, kwargs=_OPTIONS, max_size=CONNECTIONS, configure=_configure, open=True, **limits)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Open a transaction. Errors omit PostgreSQL's message, which may quote a row or name its host."""
        try:
            with self.connection() as db:
                yield db
        except psycopg.Error as error:
            if not isinstance(error, PoolTimeout):
                self.check()  # after a restart, the other connections are dead too
            cause = type(error).__name__
            raise DatabaseDown(f"The server cannot use its database ({cause}). Try again shortly.") from None


def _configure(db: Connection) -> None:
    for name in ("statement_timeout", "idle_in_transaction_session_timeout"):
        db.execute("SELECT set_config(%s, %s, false)", [name, f"{STATEMENT_TIMEOUT}s"])
    db.execute("SET jit = off; SET default_transaction_isolation = 'read committed'")
    db.commit()
