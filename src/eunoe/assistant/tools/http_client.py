"""Fetches pages, and searches through Exa, for the web tools. It imports aiohttp, so it is loaded at first use."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
import msgspec
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from eunoe.assistant.tools.address_guard import AddressGuard
from eunoe.errors import Invalid, Unavailable
from eunoe.llm.answers import error_detail
from eunoe.system import proxies
from eunoe.version import VERSION

SECONDS = 30
MAX_BYTES = 5_000_000  # after decompression
_REDIRECTS = 10
_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; Eunoe/{VERSION})", "Accept": "text/*, */*;q=0.5"}
_EXCERPT = 1200  # characters of each result
_RESULTS = 6


class FetchedPage(NamedTuple):
    """The response to a GET, after any redirects."""

    url: str
    kind: str
    charset: str | None
    data: bytes  # more than MAX_BYTES only if it was cut


class WebResult(msgspec.Struct, rename="camel"):
    """One result of a web search."""

    url: str
    title: str | None = None
    published_date: str | None = None
    text: str | None = None


class _Results(msgspec.Struct):
    results: list[WebResult]


class _PinnedResolver(AbstractResolver):
    """A resolver that answers only with the addresses that the guard has checked."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        families = {each: socket.AF_INET6 if ":" in each else socket.AF_INET for each in self._addresses}
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=socket.AI_NUMERICHOST)
            for address, kind in families.items()
        ]

    async def close(self) -> None:
        pass


async def get(guard: AddressGuard, address: str) -> FetchedPage:
    """Fetch a URL and follow its redirects, refusing each private address that `guard` does not allow."""
    url, cookies = URL(address), aiohttp.CookieJar()
    async with _translate_errors("The site"):
        for _ in range(_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.raw_host:
                raise Invalid("The page leads to an address that is not http or https, which cannot be opened.")
            connector = aiohttp.TCPConnector(resolver=_PinnedResolver(await guard.addresses(url.raw_host)))
            async with (
                aiohttp.ClientSession(connector=connector, headers=_HEADERS, cookie_jar=cookies) as session,
                session.get(url, allow_redirects=False) as response,
            ):
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"]))
                elif not response.ok:
                    raise Unavailable(f"The site answered HTTP {response.status}. Check the address, or try another.")
                else:
                    return FetchedPage(str(url), response.content_type, response.charset, await _body(response))
    raise Unavailable(f"The page redirects more than {_REDIRECTS} times. Try another address.")


async def search(key: str, query: str) -> list[WebResult]:
    """Search the web through Exa's API."""
    url = (os.environ.get("EXA_BASE_URL") or "https://api.exa.ai").rstrip("/") + "/search"
    asked = {"query": query, "numResults": _RESULTS, "contents": {"text": {"maxCharacters": _EXCERPT}}}
    async with (
        _translate_errors("Exa"),
        aiohttp.ClientSession(trust_env=proxies.may_use_proxy(url)) as session,
        session.post(url, json=asked, headers={"x-api-key": key}, allow_redirects=False) as response,
    ):
        status, body = response.status, await _body(response)
    if status in (401, 402):
        raise Unavailable(f"Exa {'refused the key' if status == 401 else 'is out of credit'}. Tell the user.")
    try:
        return msgspec.json.decode(body, type=_Results).results
    except msgspec.DecodeError:
        detail = error_detail(body.decode(errors="replace"), key)
        raise Unavailable(f"Exa answered HTTP {status}: {detail}. Try again later.") from None


async def _body(response: aiohttp.ClientResponse) -> bytes:
    data = bytearray()
    while len(data) <= MAX_BYTES and (chunk := await response.content.read(65536)):
        data += chunk
    return bytes(data)


@asynccontextmanager
async def _translate_errors(who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(SECONDS):
            yield
    except TimeoutError:
        raise Unavailable(f"{who} did not answer in {SECONDS} s. Try again later.") from None
    except aiohttp.ClientError as error:
        raise Unavailable(f"{who} cannot be reached: {error_detail(error)}. Try again later.") from None
