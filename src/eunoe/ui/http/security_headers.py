"""The security headers of responses. A page's Content-Security-Policy allows only its inline style and script."""

import base64
import hashlib
from importlib import resources

STYLE, SCRIPT = ((resources.files(__package__) / name).read_text("utf-8") for name in ("style.css", "keys.js"))


def csp_hash(source: str) -> str:
    """Return the Content-Security-Policy source that allows one inline script or stylesheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


OF_PAGES = {
    "Content-Security-Policy": f"default-src 'none'; style-src {csp_hash(STYLE)}; script-src {csp_hash(SCRIPT)}; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # with none at all, a browser would not tell a form's Origin
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
}
OF_LOCAL_SERVER = {  # on every response of `eunoe serve`
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
