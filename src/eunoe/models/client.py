"""Reaching the worker, and starting it when it is not there. Hooks load this, so it stays light."""

import _socket  # `socket` spends milliseconds on making enums
import json
import os
import sys
import time
from typing import Any, NamedTuple

from eunoe import home as files
from eunoe import locks
from eunoe.errors import Unavailable
from eunoe.models import catalog
from eunoe.settings import Settings
from eunoe.version import VERSION

ADDRESS, LOCK, ATTEMPT = "worker.json", "worker.lock", "worker.start"
_LONGEST_BACKOFF = 600


class Address(NamedTuple):
    socket: str | int  # a path, or a port on loopback
    token: str
    pid: int
    version: str
    fingerprint: str


class Attempt(NamedTuple):
    """Starts that have not been seen to work. A worker removes the record once it is serving."""

    tries: int = 0
    at: float = 0
    error: str = ""

    @property
    def is_backing_off(self) -> bool:
        return 0 <= time.time() - self.at < min(2**self.tries, _LONGEST_BACKOFF)


class Call:
    """A conversation in lines of JSON. Any failure is `Unavailable`."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._token = address.token
        family = "AF_INET" if isinstance(address.socket, int) else "AF_UNIX"  # Windows lacks the second
        self._socket = _socket.socket(getattr(_socket, family))
        self._socket.settimeout(timeout)
        try:
            self._socket.connect(("127.0.0.1", address.socket) if family == "AF_INET" else str(address.socket))
        except OSError as error:
            raise self._lost(error) from error

    def send(self, **message: Any) -> None:
        try:
            self._socket.sendall(json.dumps({"token": self._token, **message}).encode() + b"\n")
        except OSError as error:
            raise self._lost(error) from error

    def finish(self, **message: Any) -> Any:
        """Send the last message, and return the answer."""
        self.send(**message)
        received = bytearray()
        try:
            while not received.endswith(b"\n") and (more := self._socket.recv(1 << 16)):
                received += more
            answer = json.loads(received)
        except (OSError, ValueError) as error:
            raise self._lost(error) from error
        self._socket.close()
        return answer

    def _lost(self, error: Exception) -> Unavailable:
        self._socket.close()
        return Unavailable(f"the worker {'is slow' if isinstance(error, TimeoutError) else 'went away'}")


def model_for(settings: Settings) -> catalog.Model:
    if not settings.semantic_search:
        raise Unavailable("semantic_search is off")
    if model := catalog.find(settings.model):
        return model
    raise Unavailable("no model is installed (run `eunoe model install`)")


def connect(home: str, settings: Settings, *, timeout: float, wait: float = 0) -> Call:
    """A call to the worker. One is started if need be, and waited for up to `wait` seconds."""
    model, deadline = model_for(settings), time.monotonic() + wait
    while True:
        if address := _address(home):
            try:
                call = Call(address, timeout)
                if address.fingerprint == model.fingerprint and _numbers(address.version) >= _numbers(VERSION):
                    return call
                call.finish(op="stop")
            except Unavailable:  # left behind by a worker that was killed
                pass
        _start(home)
        if time.monotonic() >= deadline:
            raise Unavailable("the worker is still starting")
        time.sleep(0.02)


def wake(home: str, settings: Settings) -> None:
    """Have a worker running soon, and looking for new memories. Never waits for one to start, and never fails."""
    try:
        connect(home, settings, timeout=0.1).finish(op="wake")
    except Unavailable:
        return


def status(home: str) -> dict[str, Any] | None:
    """What a running worker says of itself. None when none answers."""
    try:
        return dict(Call(address, 5).finish(op="status")) if (address := _address(home)) else None
    except Unavailable:
        return None


def stop(home: str) -> bool:
    """Returns once no worker is left; False if there was none."""
    deadline, found = time.monotonic() + 20, False
    # One that was started a moment ago does not hold its lock yet.
    while is_running(home) or (not (last := attempt(home)).error and 0 <= time.time() - last.at < 1):
        found = True
        if time.monotonic() > deadline:
            pid = address.pid if (address := _address(home)) else "unknown"
            raise Unavailable(f"The worker (process {pid}) does not stop. End it by hand; it holds nothing unsaved.")
        try:
            if address := _address(home):
                Call(address, 2).finish(op="stop")
        except Unavailable:
            pass
        time.sleep(0.02)
    files.remove(os.path.join(home, ATTEMPT))
    return found


def is_running(home: str) -> bool:
    return locks.is_held(os.path.join(home, LOCK))


def attempt(home: str) -> Attempt:
    try:
        return Attempt(*json.loads(files.read(os.path.join(home, ATTEMPT))))
    except (ValueError, TypeError):
        return Attempt()


def record_attempt(home: str, record: Attempt | None) -> None:
    if record is None:
        files.remove(os.path.join(home, ATTEMPT))
    else:
        files.write(os.path.join(home, ATTEMPT), json.dumps(record))


def _address(home: str) -> Address | None:
    try:
        written = json.loads(files.read(os.path.join(home, ADDRESS)))
        return Address._make(written[name] for name in Address._fields)  # a newer worker may have written more
    except (ValueError, TypeError, KeyError, OSError):
        return None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _start(home: str) -> None:
    try:
        if is_running(home):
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
