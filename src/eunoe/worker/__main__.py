"""`python -m eunoe.worker HOME`: take the worker's lock, then serve until idle."""

import os
import sys
import time

from eunoe.embeddings import worker_client
from eunoe.store import faults
from eunoe.system import locks, worker_protocol


def main(home: str) -> None:
    # A client that only checks whether the lock is held holds it for a moment itself.
    deadline = time.monotonic() + 0.2
    while not os.path.isdir(home) or locks.acquire(os.path.join(home, worker_protocol.LOCK)) is None:
        if time.monotonic() > deadline:
            return
        time.sleep(0.01)
    tries = worker_client.attempt(home).tries  # serving clears them, but a failure after that is still one more
    try:
        from eunoe.worker import server

        server.serve(home)
    except Exception as error:
        if os.path.isdir(home):
            cause = faults.record(home, "worker", error)
            worker_client.record_attempt(home, worker_client.Attempt(max(tries, 1), time.time(), cause))
    os._exit(0)  # an embedding in progress is not worth waiting for


if __name__ == "__main__":
    main(sys.argv[1])
