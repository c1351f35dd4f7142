"""Which requests may go through the proxy that `http_proxy`, `https_proxy` or `all_proxy` names."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit


def may_use_proxy(url: str) -> bool:
    """Return whether a request may go through a proxy: only HTTPS to another machine, since it can read plain HTTP."""
    with suppress(ValueError):
        address = urlsplit(url)
        return address.scheme == "https" and not _is_loopback((address.hostname or "").removesuffix("."))
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        number = ipaddress.ip_address(host)
        return number.is_loopback or number.is_unspecified
    return host == "localhost" or host.endswith(".localhost")
