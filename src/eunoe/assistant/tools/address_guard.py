"""Which addresses fetch and the browser may connect to: public ones, and those that the user allows."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from eunoe.errors import Invalid, Unavailable

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Awaitable[list[str]]]

# Not public, though some versions of Python say so: protocol assignments, 6to4's relays, and Azure's host.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16")]
_SETTING = "EUNOE_ASSISTANT_ALLOWED_HOSTS"
_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")


class PrivateAddress(Invalid):
    """The address is not public, and the user has not allowed it."""

    code = "private_address"


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(each[4][0]) for each in found]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def web_url(url: str) -> str:
    """Return what a person typed as an http(s) URL, adding https:// if it has no scheme. Raises for other schemes."""
    url = url.strip()
    scheme, colon, rest = url.partition(":")
    if not colon or "/" in scheme or rest[:1].isdigit() or url.startswith("["):
        url = f"https://{url}"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise Invalid("Only http and https addresses can be opened.")
    return url


class AddressGuard:
    """Resolves host names, and refuses private addresses that are not among the allowed hosts."""

    def __init__(self, allowed: Iterable[str], resolver: Resolver = resolve) -> None:
        self._resolver = resolver
        self._names: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for each in map(_normalise, allowed):
            try:
                self._networks.append(ip_network(each, strict=False))
            except ValueError:
                if set(each) & set(":/* "):
                    step = "Write it like nas.local, 192.168.1.5 or 10.0.0.0/8, without a port."
                    raise Invalid(f"The allowed host {each!r} is not a name, an address or a network. {step}") from None
                self._names.add(each)

    async def addresses(self, host: str) -> list[str]:
        """Return a host's IP addresses, or raise if one is private and not allowed. Connect to these, not the name."""
        host = _normalise(host)
        try:
            found = [ip_address(host)]
        except ValueError:
            found = await self._look_up(host)
        for each in found:
            if not (is_public(each) or host in self._names or any(each in network for network in self._networks)):
                raise PrivateAddress(f"{host} is a private address. Only the user can allow it, in {_SETTING}.")
        return list(dict.fromkeys(map(str, found)))

    async def _look_up(self, host: str) -> list[Address]:
        # Libraries disagree on what 0177.1 means, and some connect to it without asking a resolver.
        if ":" in host or host.replace(".", "").isdigit():
            raise PrivateAddress(f"{host} is not a usual way to write an address. Write it in full.")
        try:
            return [ip_address(each) for each in await self._resolver(host)]
        except (OSError, UnicodeError):
            raise Unavailable(f"The name {host} was not found. Check the address.") from None


def _normalise(host: str) -> str:
    return host.strip().strip("[]").lower().removesuffix(".")
