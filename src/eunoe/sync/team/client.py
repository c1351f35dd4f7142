"""The HTTP client of a team server, and its token. Every request is safe to repeat, so a busy server is retried."""

import os
import random
import re
import time
from typing import TypeVar

import httpx2
import msgspec

from eunoe.errors import Invalid, Unavailable
from eunoe.sync.protocol import server_url, wire
from eunoe.sync.protocol.transport import PushConflict
from eunoe.sync.remotes import TOKEN_FILE
from eunoe.system import disk
from eunoe.text import display
from eunoe.version import VERSION

TOKEN_VARIABLE = "EUNOE_TEAM_TOKEN"
_CONNECT_TIMEOUT, _READ_TIMEOUT = 10, 90  # seconds; a server lets a request wait 30 for its turn
_RETRY_TIMEOUT = 90  # seconds of retrying a busy server, which is longer than a rate limit lasts
_ATTEMPTS = 3  # without any answer: enough to reach another process behind a balancer, and quick when offline
_BUSY = (408, 429, 502, 503, 504)
_MAX_RESPONSE_BYTES = 4 * wire.MAX_BODY_BYTES

Reply = TypeVar("Reply")


class TokenRefused(Invalid):
    """The server does not accept the token."""

    code = "unauthorized"


class NoSuchRoute(Unavailable):
    """The server is of an earlier release, which does not know the request."""


class _HealthBody(msgspec.Struct):
    status: str
    version: str


class _ErrorBody(msgspec.Struct):
    error: dict[str, str]


def parse_token(typed: str) -> str:
    """Return a pasted team token without white space, quotes or a byte-order mark, or raise if it is none."""
    token = typed.strip().lstrip("\ufeff").strip("\"'")
    if not re.fullmatch(wire.TOKEN, token):
        raise Invalid("That is no team token. One starts with eunoe_, and comes from the server's administrator.")
    return token


def read_token(home: str) -> str:
    if not (kept := disk.read(os.path.join(home, TOKEN_FILE))):
        raise Invalid("The team's token is missing. Run `eunoe cloud config URL` again.")
    return parse_token(kept)


class TeamClient:
    """A connection to one team server, with one token."""

    def __init__(self, url: str, token: str, retry_timeout: float = _RETRY_TIMEOUT) -> None:
        self.url, self._token, self._retry_timeout = server_url.validate(url), token, retry_timeout
        # A proxy would carry what is meant for this machine across the network, unencrypted.
        self._http = httpx2.Client(
            follow_redirects=False,
            trust_env=self.url.startswith("https://"),
            timeout=httpx2.Timeout(_READ_TIMEOUT, connect=_CONNECT_TIMEOUT),
            headers={"User-Agent": f"eunoe/{VERSION}", "Accept-Encoding": "identity"},
            limits=httpx2.Limits(max_keepalive_connections=0),  # a server has few, and storing a page takes a while
        )

    def close(self) -> None:
        self._http.close()

    def server_version(self) -> str:
        """Fetch the server's version from its health route, without sending the token."""
        try:
            return msgspec.json.decode(self._request("GET", wire.HEALTH, None, {}), type=_HealthBody).version
        except msgspec.DecodeError:
            raise self._not_a_server_error() from None

    def call(self, path: str, request: object, shape: type[Reply]) -> Reply:
        """POST a request to a route, and return the reply as `shape`."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": wire.MEDIA_TYPE}
        body = self._request("POST", path, msgspec.msgpack.encode(request), headers)
        try:
            return msgspec.msgpack.decode(body, type=shape)
        except (msgspec.DecodeError, UnicodeError):
            raise self._not_a_server_error() from None

    def _request(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        """Send a request and return the response's body, retrying a busy or unreachable server. Raise on failure."""
        deadline, failures = time.monotonic() + self._retry_timeout, 0
        while True:
            try:
                with self._http.stream(method, self.url + path, content=body, headers=headers) as response:
                    data = self._read(response)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                failures += 1
                if failures >= _ATTEMPTS or isinstance(error, httpx2.TimeoutException):
                    cause = self._redact(str(error) or type(error).__name__).rstrip(".")
                    step = "Nothing here is lost. Check the network and the address, and try again."
                    raise Unavailable(f"{self.url} cannot be reached: {cause}. {step}") from None
                time.sleep(random.uniform(0.1, 0.4) * failures)
                continue
            if response.status_code == 200:
                return data
            wait = response.headers.get("retry-after", "")
            pause = (int(wait) if wait.isdecimal() and len(wait) < 9 else 1) + random.random()
            if response.status_code not in _BUSY or time.monotonic() + pause > deadline:
                raise self._error_for(response.status_code, data)
            time.sleep(pause)

    def _read(self, response: httpx2.Response) -> bytes:
        data, deadline = bytearray(), time.monotonic() + 2 * _READ_TIMEOUT
        for chunk in response.iter_raw():
            data += chunk
            if len(data) > _MAX_RESPONSE_BYTES:
                raise self._not_a_server_error()
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("its answer is too slow")
        return bytes(data)

    def _error_for(self, status: int, data: bytes) -> Exception:
        if 300 <= status < 400:
            step = "Give `eunoe cloud config` the address that it leads to."
            return Unavailable(f"{self.url} redirects, and the token does not follow redirects. {step}")
        if status == 413:
            step = f"Have it allow {wire.MAX_BODY_BYTES >> 20} MB."
            return Unavailable(f"A proxy before {self.url} refuses large requests. {step}")
        try:
            message = self._redact(msgspec.json.decode(data, type=_ErrorBody).error.get("message", ""))
        except (msgspec.DecodeError, UnicodeError):
            step = "Check the address, or try later."
            return Unavailable(f"{self.url} answered {status}, and not as Eunoe would. {step}")
        if status == 404:
            step = "Have the server upgraded, or check the address."
            return NoSuchRoute(f"{self.url} does not know that request. {step}")
        if status == 401:
            return TokenRefused(f"{message} Ask the server's administrator for one, and run `eunoe cloud config`.")
        if status in (403, 409):
            return PushConflict(message)
        return Unavailable(f"{self.url} answered {status}: {message}")

    def _redact(self, text: str) -> str:
        return display.line(text.replace(self._token, "…") if self._token else text, 300)

    def _not_a_server_error(self) -> Unavailable:
        return Unavailable(f"{self.url} does not answer as an Eunoe team server. Check the address, or update Eunoe.")
