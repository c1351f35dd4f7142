"""Hides from the model what has been typed into the browser's password fields."""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from playwright.async_api import Frame, Page

_MASK = "••••"
_PASSWORD_FIELDS = "input[type=password i], input[autocomplete*=password i]"
_SHORT_PASSWORD = 6  # characters: a shorter one may be part of an ordinary word
_MAX_PASSWORD = 1000
_FRAME_SECONDS, _UNLOADED_SECONDS = 10, 0.5


class PasswordMask:
    """Remembers the values of password fields, to mask them after "show password" and wherever they recur."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    async def collect(self, page: "Page") -> bool:
        """Remember the values of a page's password fields, and return whether every frame answered."""
        return all(await asyncio.gather(*map(self._collect_in, page.frames)))

    async def _collect_in(self, frame: "Frame") -> bool:
        from playwright.async_api import Error

        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS if frame.url else _UNLOADED_SECONDS):
                values = await frame.locator(_PASSWORD_FIELDS).evaluate_all("all => all.map(field => field.value)")
            self._seen |= {each[:_MAX_PASSWORD] for each in values if isinstance(each, str) and each.strip()}
            return True
        return False

    def masked(self, text: str) -> str:
        for value in sorted(self._seen, key=len, reverse=True):
            # A snapshot folds white space, and quotes as YAML does.
            words = ("".join(rf"\\?{re.escape(each)}" for each in word).replace("'", "''?") for word in value.split())
            forms = "|".join([r"\s*".join(words), re.escape(quote_plus(value)), re.escape(quote(value))])
            text = re.sub(rf"(?<!\w)(?:{forms})(?!\w)" if len(value) < _SHORT_PASSWORD else forms, _MASK, text)
        return text
