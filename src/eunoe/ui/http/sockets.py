"""Listening on an address, and detecting whether a server of this home already does."""

import errno
import ipaddress
import os
import socket
from typing import NamedTuple

from eunoe.errors import Invalid, Unavailable
from eunoe.system import disk, locks


class Address(NamedTuple):
    """An IP address and a port."""

    ip: str
    port: int

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    @property
    def url(self) -> str:
        ip = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.ip, self.ip)
        return f"http://[{ip}]:{self.port}" if ":" in ip else f"http://{ip}:{self.port}"


def resolve(host: str, port: int) -> Address:
    """Resolve a host name to an address, preferring IPv4."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Invalid(f"{host[:80]!r} is no address of this machine. Give --host one such as 127.0.0.1.") from None
    return Address(str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0]), port)


def is_serving(home: str, address: Address) -> bool:
    """Return whether this home's server listens at the address. It tests a lock, and never connects."""
    covering = [address, address._replace(ip="0.0.0.0")] if address.ip == "127.0.0.1" else [address]
    return any(locks.is_held(_lock_path(home, each)) for each in covering)


def listen(address: Address, *, if_in_use: str = "") -> socket.socket:
    """Return a listening socket. `if_in_use` is the error's message for a port that is taken."""
    try:
        listening = socket.create_server(address, family=socket.AF_INET6 if ":" in address.ip else socket.AF_INET)
    except OSError as error:
        if if_in_use and error.errno == errno.EADDRINUSE:
            raise Unavailable(if_in_use) from None
        cause = os.strerror(error.errno or 0)
        raise Unavailable(f"Cannot listen at {address.url}: {cause}. Choose another --host or --port.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its head.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


class Listener:
    """A listening socket, with the lock that marks its address as served for this home."""

    def __init__(self, home: str, address: Address) -> None:
        taken = f"Port {address.port} is in use by another program. Choose another --port."
        self.socket = listen(address, if_in_use=taken)
        self.address = address._replace(port=self.socket.getsockname()[1])
        self._path = _lock_path(home, self.address)
        self._lock_fd = locks.acquire(self._path)

    def close(self) -> None:
        if self._lock_fd is not None:
            os.close(self._lock_fd)
            disk.remove(self._path)
        self.socket.close()


def _lock_path(home: str, address: Address) -> str:
    return os.path.join(home, f"serve-{address.ip.replace(':', '_')}-{address.port}.lock")
