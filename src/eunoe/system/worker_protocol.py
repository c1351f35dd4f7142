"""The worker's socket protocol: a token, then length-prefixed `marshal` messages, decoded only if the token matches."""

from __future__ import annotations

# While a worker runs, a hook loads only this. Importing `json`, `socket` and `typing` would double its start-up time.
import marshal
import os

from eunoe.errors import Unavailable
from eunoe.system import disk
from eunoe.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any

ADDRESS, LOCK = disk.WORKER_ADDRESS, "worker.lock"
_MARSHAL_VERSION = 4  # which every supported Python reads


class WorkerAddress:
    """The running worker's socket, token, process, version and model, as the lines of its address file give them."""

    def __init__(self, where: str, token: str, pid: str, version: str, fingerprint: str, *_: str) -> None:
        self.where = where  # a socket's path, or a port on loopback
        self.token, self.pid, self.version, self.fingerprint = token, pid, version, fingerprint


def read_address(home: str) -> WorkerAddress | None:
    """Return the socket address, token and version that the worker has published in this home, or None."""
    try:
        found = WorkerAddress(*disk.read(os.path.join(home, ADDRESS)).split("\n"))
    except (TypeError, OSError):
        return None
    # Another program may now have the port of a worker that was killed.
    return None if found.where.isdecimal() and not is_running(home) else found


def is_running(home: str) -> bool:
    from eunoe.system import locks

    return locks.is_held(os.path.join(home, LOCK))


def environment_key() -> list[str]:
    """Return the version and environment that a hook and the worker must share for the worker to handle its event."""
    ignored = ("EUNOE_HOME", "EUNOE_LLM_API_KEY", "EUNOE_TEAM_TOKEN", "EUNOE_ASSISTANT_")  # these change no answer
    names = (name for name in os.environ if name.startswith("EUNOE_") and not name.startswith(ignored))
    variables = sorted(f"{name}={os.environ[name]}" for name in names)
    return [VERSION, os.path.expanduser("~"), disk.cache_folder(), *variables]


class WorkerCall:
    """One request to the worker, over its own connection. Any failure raises `Unavailable`."""

    def __init__(self, worker: WorkerAddress, timeout: float) -> None:
        import _socket

        port = int(worker.where) if worker.where.isdecimal() else None
        self._socket = _socket.socket(getattr(_socket, "AF_INET" if port else "AF_UNIX"))  # Windows lacks the second
        self._socket.settimeout(timeout)
        try:
            self._socket.connect(("127.0.0.1", port) if port else worker.where)
            self._socket.sendall(worker.token.encode())
        except OSError as error:
            raise self._close_with_error(error) from error

    def send(self, **message: object) -> None:
        try:
            write(self._socket, message)
        except OSError as error:
            raise self._close_with_error(error) from error

    def finish(self, **message: object) -> Any:
        """Send the call's last message, return the worker's answer, and close the connection."""
        try:
            write(self._socket, message)
            answer = read(self._socket)
        except OSError as error:
            raise self._close_with_error(error) from error
        self._socket.close()
        return answer

    def _close_with_error(self, error: OSError) -> Unavailable:
        self._socket.close()
        return Unavailable(f"the worker {'is slow' if isinstance(error, TimeoutError) else 'went away'}")


def write(connection: socket, message: Any) -> None:
    """Send one length-prefixed message over a socket."""
    body = marshal.dumps(message, _MARSHAL_VERSION)
    connection.sendall(len(body).to_bytes(4) + body)


def read(connection: socket) -> Any:
    """Receive one length-prefixed message from a socket."""
    return marshal.loads(read_exactly(connection, int.from_bytes(read_exactly(connection, 4))))


def read_exactly(connection: socket, size: int) -> bytearray:
    received = bytearray()
    while len(received) < size:
        if not (more := connection.recv(min(size - len(received), 1 << 20))):
            raise ConnectionError("closed half-way through a message")
        received += more
    return received
