"""Validation of a team server's URL, and of whether a token may safely be sent there."""

import ipaddress
import re
from urllib.parse import urlsplit

from eunoe.errors import Invalid


def is_secure(url: str) -> bool:
    """Return whether traffic to a URL is encrypted, or never leaves this machine."""
    if not url.startswith("http://"):
        return url.startswith("https://")
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def validate(typed: str) -> str:
    """Return a typed URL in its normal form, or raise. No error quotes it, since it may be a pasted token."""
    typed = typed.strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        is_valid = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        is_valid = False
    if not is_valid or not typed.isprintable() or re.search(r"[ \\?#]|eunoe_[0-9a-f]{16}", typed):
        raise Invalid("That is no server's address. Give one such as https://eunoe.example.com.")
    if "@" in parts.netloc:
        raise Invalid("Leave the name and the password out of the address. The token is asked for next.")
    url = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    if not is_secure(url):
        raise Invalid("Over plain HTTP, others could read your token and memories. Use https://, or an SSH tunnel.")
    return url
