"""Keeps what is in password fields out of what the model reads."""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from playwright.async_api import Frame, Page

MASK = "••••"
_FIELDS = "input[type=password i], input[autocomplete*=password i]"
_SHORT = 6  # characters: a shorter one may be part of an ordinary word
_LONGEST = 1000
_FRAME_SECONDS, _UNLOADED_SECONDS = 10, 0.5


class PasswordMask:
    """Remembers the values of password fields, to mask them after "show password" and wherever they recur."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    async def note(self, page: "Page") -> bool:
        """Remember a page's passwords, and return whether every frame answered. A lazy or refused one never does."""
        return all(await asyncio.gather(*map(self._note, page.frames)))

    async def _note(self, frame: "Frame") -> bool:
        from playwright.async_api import Error

        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS if frame.url else _UNLOADED_SECONDS):
                values = await frame.locator(_FIELDS).evaluate_all("fields => fields.map(field => field.value)")
            self._seen |= {each[:_LONGEST] for each in values if isinstance(each, str) and each.strip()}
            return True
        return False

    def masked(self, text: str) -> str:
        for value in sorted(self._seen, key=len, reverse=True):
            # A snapshot folds white space, and quotes as YAML does.
            words = ("".join(rf"\\?{re.escape(each)}" for each in word).replace("'", "''?") for word in value.split())
            forms = "|".join([r"\s*".join(words), re.escape(quote_plus(value)), re.escape(quote(value))])
            text = re.sub(rf"(?<!\w)(?:{forms})(?!\w)" if len(value) < _SHORT else forms, MASK, text)
        return text
