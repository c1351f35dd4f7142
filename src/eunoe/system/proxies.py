"""Which requests may go through the proxy that `http_proxy`, `https_proxy` or `all_proxy` names."""

import ipaddress
from urllib.parse import urlsplit


def may_use_proxy(url: str) -> bool:
    """Return whether a URL is HTTPS to another machine. A proxy reads plain HTTP, and has its own loopback."""
    try:
        address = urlsplit(url)
    except ValueError:
        return False
    return address.scheme == "https" and not _is_loopback((address.hostname or "").removesuffix("."))


def _is_loopback(host: str) -> bool:
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return False
    return number.is_loopback or number.is_unspecified
