"""The server's token, and what is signed with it: a sign-in link that works once, and a browser's cookie."""

import hmac
import os
import re
import secrets
from typing import Self
from urllib.parse import urlencode

from eunoe.errors import Invalid
from eunoe.system import clock, disk, locks

FILE = "token"
SIGN_IN = "/sign-in"
CODE_SECONDS = 5 * clock.MINUTE
COOKIE_SECONDS = 30 * clock.DAY


class Credentials:
    """Issues and verifies sign-in codes and cookies, and verifies the token."""

    def __init__(self, token: str) -> None:
        self._token, self._started_at = token.encode(), clock.now()
        self._spent: set[str] = set()
        # A browser sends a host's cookies to all of its ports, but only under their path. So the pages are under one
        # that no other local server can know.
        self.base = "/" + self._signature("base")[:20]

    @classmethod
    def load(cls, home: str) -> Self:
        """Load the home's token, after creating one if there is none."""
        path = os.path.join(home, FILE)
        if not disk.read(path).strip():
            with locks.Lock(f"{path}.lock"):  # so that two servers which start together get the same token
                if not disk.read(path).strip():
                    disk.write(path, secrets.token_hex(32), durable=True)
        token = disk.read(path).strip()
        if not re.fullmatch(r"[!-~]{16,512}", token):
            raise Invalid(f"{path} must hold one word of 16 to 512 ASCII characters. Remove it to get a new token.")
        if os.stat(path).st_mode & 0o077:
            os.chmod(path, 0o600)
        return cls(token)

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(errors="replace"), self._token)

    def link(self, url: str, project: str | None = None) -> str:
        """Return a link that signs a browser in once, within five minutes. Making it needs only the token."""
        query = {"code": self._issue("code")} | ({"project": project} if project else {})
        return f"{url}{SIGN_IN}?{urlencode(query)}"

    def redeem(self, code: str) -> bool:
        """Return whether a sign-in code is valid and unused, and if so mark it as used."""
        # Which codes were spent is forgotten at a restart, so none from before it counts.
        if code in self._spent or not self._is_issued("code", code, max(self._started_at, clock.now() - CODE_SECONDS)):
            return False
        self._spent.add(code)
        return True

    def cookie(self) -> str:
        return self._issue("cookie")

    def is_cookie(self, given: str, path: str) -> bool:
        """Return whether a cookie is one that we signed, has not expired, and was sent for a page's path."""
        is_under_base = hmac.compare_digest(f"{path}/"[: len(self.base) + 1].encode(), f"{self.base}/".encode())
        return is_under_base and self._is_issued("cookie", given, clock.now() - COOKIE_SECONDS)

    def _issue(self, purpose: str) -> str:
        stamp = f"{int(clock.now() * 1000) + 1}-{secrets.token_hex(4)}"
        return f"{stamp}.{self._signature(f'{purpose} {stamp}')}"

    def _is_issued(self, purpose: str, given: str, since: float) -> bool:
        stamp, _, signature = given.partition(".")
        is_signed = given.isascii() and hmac.compare_digest(signature, self._signature(f"{purpose} {stamp}"))
        return is_signed and int(stamp.partition("-")[0]) >= since * 1000

    def _signature(self, text: str) -> str:
        return hmac.new(self._token, text.encode(), "sha256").hexdigest()[:40]
