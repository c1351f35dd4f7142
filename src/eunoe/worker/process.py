"""The worker's process: take the lock that allows one worker for each home, then serve until idle."""

import os
import time

from eunoe.store import faults
from eunoe.system import disk, jobs, locks, worker_protocol


def main(home: str) -> None:
    # A client that only checks whether the lock is held holds it for a moment itself.
    deadline = time.monotonic() + 0.2
    while not os.path.isdir(home) or locks.acquire(os.path.join(home, worker_protocol.LOCK)) is None:
        if time.monotonic() > deadline:
            return
        time.sleep(0.01)
    starts = jobs.WORKER.backoff.failure(home)  # read first: serving clears it, but a later crash must still count
    if not starts:  # `worker_client.stop` has cancelled this start
        return
    try:
        # The address of a worker that was killed names the same socket, so its old token would be sent to this one.
        disk.remove(os.path.join(home, disk.WORKER_ADDRESS))
        from eunoe.worker import server

        server.serve(home)
    except Exception as error:
        if os.path.isdir(home):
            jobs.WORKER.backoff.record(home, faults.record(home, "worker", error), times=starts.times)
    os._exit(0)  # an embedding in progress is not worth waiting for
