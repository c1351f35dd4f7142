"""Connecting to the worker, and starting or stopping it. Hooks import this, so it stays light."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

from eunoe.embeddings import catalog
from eunoe.errors import Unavailable
from eunoe.settings import SEMANTIC_SEARCH_IS_OFF, Settings
from eunoe.system import home as disk
from eunoe.system import worker_protocol
from eunoe.version import VERSION

ATTEMPT = "worker.start"
_LONGEST_BACKOFF = 600


class Attempt(NamedTuple):
    """The record of the worker's failed starts. A worker removes it once it is serving."""

    tries: int = 0
    at: float = 0
    error: str = ""

    @property
    def is_backing_off(self) -> bool:
        return 0 <= time.time() - self.at < min(2**self.tries, _LONGEST_BACKOFF)


def model_for(settings: Settings) -> catalog.Model:
    """Return the installed model that the settings choose. Raises `Unavailable` if search by meaning cannot run."""
    if not settings.semantic_search:
        raise Unavailable(SEMANTIC_SEARCH_IS_OFF)
    if model := catalog.find(settings.model):
        return model
    raise Unavailable("no model is installed (run `eunoe model install`)")


def connect(home: str, settings: Settings, *, timeout: float, wait: float = 0) -> worker_protocol.WorkerCall:
    """Open a call to the worker, starting one if necessary and waiting up to `wait` seconds for it."""
    model, deadline = model_for(settings), time.monotonic() + wait
    while True:
        if address := worker_protocol.read_address(home):
            with suppress(Unavailable):  # the address of a worker that was killed
                call = worker_protocol.WorkerCall(address, timeout)
                if address.fingerprint == model.fingerprint and _version_tuple(address.version) >= _version_tuple(
                    VERSION
                ):
                    return call
                call.finish(op="stop")
        _start(home)
        if time.monotonic() >= deadline:
            raise Unavailable("the worker is still starting")
        time.sleep(0.02)


def wake(home: str, settings: Settings) -> None:
    """Tell the worker to embed new memories, starting one if necessary. Never waits for that, and never raises."""
    with suppress(Unavailable):
        connect(home, settings, timeout=0.1).finish(op="wake")


def status(home: str) -> dict[str, Any] | None:
    """Return the running worker's status, or None if none answers."""
    try:
        return (
            dict(worker_protocol.WorkerCall(address, 5).finish(op="status"))
            if (address := worker_protocol.read_address(home))
            else None
        )
    except Unavailable:
        return None


def stop(home: str) -> bool:
    """Stop the worker and wait until it is gone. Returns whether there was one."""
    deadline, found = time.monotonic() + 20, False
    # One that was started a moment ago does not hold its lock yet.
    while worker_protocol.is_running(home) or (not (last := attempt(home)).error and 0 <= time.time() - last.at < 1):
        found = True
        if time.monotonic() > deadline:
            pid = address.pid if (address := worker_protocol.read_address(home)) else "unknown"
            raise Unavailable(f"The worker (process {pid}) does not stop. End it by hand; it holds nothing unsaved.")
        with suppress(Unavailable):
            if address := worker_protocol.read_address(home):
                worker_protocol.WorkerCall(address, 2).finish(op="stop")
        time.sleep(0.02)
    disk.remove(os.path.join(home, ATTEMPT))
    return found


def attempt(home: str) -> Attempt:
    try:
        return Attempt(*json.loads(disk.read(os.path.join(home, ATTEMPT))))
    except (ValueError, TypeError):
        return Attempt()


def record_attempt(home: str, record: Attempt | None) -> None:
    if record is None:
        disk.remove(os.path.join(home, ATTEMPT))
    else:
        disk.write(os.path.join(home, ATTEMPT), json.dumps(record))


def _version_tuple(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _start(home: str) -> None:
    try:
        if worker_protocol.is_running(home):
            return
        if (last := attempt(home)).is_backing_off:
            if last.error:
                raise Unavailable(f"the worker could not start ({last.error})")
            return
        record_attempt(home, Attempt(last.tries + 1, time.time()))
        _spawn(home)
    except OSError as error:
        raise Unavailable(f"the worker could not be started ({error})") from error


def _spawn(home: str) -> None:
    import subprocess
    import threading

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "eunoe.worker", home],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"},
        start_new_session=True,
        creationflags=flags,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # or a long-lived caller would keep a zombie
