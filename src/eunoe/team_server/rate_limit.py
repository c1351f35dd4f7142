"""The limit on each token's requests in a minute. The count is in PostgreSQL, so all server processes share it."""

import math

from eunoe.errors import Busy
from eunoe.team_server.database import Connection, rows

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


def count_request(db: Connection, token_id: int, rate: int) -> None:
    """Count a token's request and commit. Raise RateLimited if it has made more than `rate` in this minute."""
    ((requests, left),) = rows(db, _COUNT, token_id)
    db.commit()
    if requests > rate:
        raise RateLimited(rate, max(1, math.ceil(left)))
