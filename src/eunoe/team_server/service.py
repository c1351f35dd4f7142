"""What the routes of one server process share: options, threads, database connections and errors' HTTP statuses."""

from collections.abc import Callable
from typing import TypeVar

from starlette.responses import Response

from eunoe.errors import EunoeError
from eunoe.team_server import database
from eunoe.team_server.database import Connection, Pool
from eunoe.team_server.metrics import Metrics
from eunoe.team_server.rate_limit import RateLimited
from eunoe.team_server.record_log import StaleState
from eunoe.ui.http import errors, limits

Result = TypeVar("Result")


class Service:
    """The resources that a server's routes share: settings, metrics, and threads with database connections."""

    def __init__(self, pool: Pool, rate: int, language: str) -> None:
        self.rate, self.language, self.metrics = rate, language, Metrics()
        self._pool, self._threads = pool, limits.ThreadLimiter(database.CONNECTIONS - 1)
        self._spare = limits.ThreadLimiter(1)

    async def run(self, work: Callable[[Connection], Result], *, is_urgent: bool = False) -> Result:
        """Run `work` on a thread, in one transaction, and return its result. Urgent work has a thread to itself."""

        def transact() -> Result:
            with self._pool.transaction() as db:
                return work(db)

        return await (self._spare if is_urgent else self._threads).run(transact)


def with_error_status(response: Response, error: EunoeError) -> Response:
    """Give a response the status and the headers of an error, and return it."""
    response.status_code = {RateLimited: 429, StaleState: 409}.get(type(error)) or errors.status(error)
    response.headers.update(errors.headers(error))
    if isinstance(error, RateLimited | database.DatabaseDown):
        response.headers["Retry-After"] = str(getattr(error, "seconds", 1))
    return response
